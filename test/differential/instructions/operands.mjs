// The operands that instructions are tried on: edge values in every combination, then random ones.
//
// A kind of operand has a register `width` (1 for a predicate), `edges` with the most telling
// first, and a way to `draw` a random value.

import { Random } from '../random.mjs';
import { FORMATS } from './formats.mjs';

function integer(width) {
  const sign = 1n << BigInt(width - 1);
  const limits = [7n, 8n, 15n, 16n, 23n, 24n, 31n, 32n, 53n].map((n) => 1n << n);
  const edges = [0n, 1n, -1n, sign, sign - 1n, 2n, -2n, sign + 1n, 7n, -7n, 3n].concat(
    limits.filter((x) => x < sign).flatMap((x) => [x, x - 1n, x + 1n, -x, -x - 1n]),
    // Ties, and their neighbours, for conversion to each float format.
    [8n, 11n, 24n, 53n].flatMap((n) => [(1n << n) + 3n, (2n << n) + 2n, (2n << n) + 3n]),
    [65504n, 65519n, 65520n, (sign >> 1n) + (sign >> 25n) + 1n, (sign >> 1n) + (sign >> 9n) + 1n],
  );
  const draw = (random) => {
    const value = random.bits(random.below(2) ? width : 1 + random.below(width));
    return random.below(4) ? value : -value;
  };
  return { width, edges, draw };
}

function float(format) {
  const { width, sign, infinity, leastNormal, fractionBits, bias } = format;
  const one = format.power(0);
  const bothSigns = (values) => values.flatMap((x) => [x, x | sign]);
  const powers = (exponents) =>
    exponents.filter((e) => Math.abs(e) < bias).map((e) => format.power(e));
  const quiet = leastNormal >> 1n;

  // Ties and overflows for each narrower format, then the limits of each integer type.
  const narrowing = [2, 3, 7, 10, 23]
    .filter((kept) => kept < fractionBits)
    .flatMap((kept) => {
      const tie = leastNormal >> BigInt(kept + 1);
      const tops = powers([-126, -14, 9, 16]).concat(bias >= 127 ? format.power(128) : []);
      return [
        one + tie,
        one + tie + 1n,
        one + 3n * tie,
        ...tops.flatMap((x) => [x - tie, x - 2n * tie]),
      ];
    });
  const limits = powers([-150, -149, -134, -25, -24, -17, -10, 7, 8, 15, 16, 31, 32, 63, 64, 126]);
  const edges = [
    ...[0n, sign, one, infinity, infinity | quiet | 5n, sign | (one - 1n), leastNormal, sign | 1n],
    ...[sign | infinity, infinity - 1n, one + 1n, leastNormal - 1n, sign | one, 1n],
    ...[sign | infinity | 3n, sign | (infinity - 1n), one - 1n, sign | leastNormal, one - 2n],
    ...[leastNormal + 1n, format.power(-1), format.power(1) | quiet],
    ...bothSigns([format.power(-1), one | quiet, format.power(1) | (quiet >> 1n), sign - 1n]),
    ...bothSigns([...narrowing, ...limits.flatMap((x) => [x, x - 1n, x + 1n])]),
  ];

  // Near exponents make sums cancel, and short fractions make ties.
  const draw = (random) => {
    const spread = random.pick([2, 2, 12, Math.min(bias, 66), bias]);
    const centre = random.below(8) ? bias : random.pick([0, 2 * bias]);
    const exponent = centre - spread + random.below(2 * spread + 1);
    const cleared = BigInt(random.below(3) ? 0 : random.below(fractionBits));
    const fraction = (random.bits(fractionBits) >> cleared) << cleared;
    const field = BigInt(Math.min(Math.max(exponent, 0), 2 * bias));
    return (random.below(2) ? sign : 0n) | (field * leastNormal) | fraction;
  };
  return { width, edges, draw };
}

function pairOf({ edges, draw }) {
  return {
    width: 32,
    edges: edges.map((low, i) => (edges[i ^ 3] ?? 0n) * 0x10000n + low),
    draw: (random) => draw(random) * 0x10000n + draw(random),
  };
}

function small(edges, limit, least = 0) {
  const draw = (random) => BigInt(least + random.below(limit - least));
  return { width: 32, edges: edges.map(BigInt), draw };
}

const f16 = float(FORMATS.f16);
const bf16 = float(FORMATS.bf16);
const f32 = float(FORMATS.f32);
const isAngle = (bits) => {
  const size = Math.abs(FORMATS.f32.value(bits));
  return size <= Math.PI || !Number.isFinite(size);
};
const BYTES = [0, 1, 0x7f, 0x80, 0x81, 0xfe, 0xff];

export const KINDS = {
  pred: { ...small([0, 1], 2), width: 1 },
  i16: integer(16),
  i32: integer(32),
  i64: integer(64),
  f16,
  bf16,
  f32,
  f64: float(FORMATS.f64),
  f16x2: pairOf(f16),
  bf16x2: pairOf(bf16),
  // The error of sin and cos is documented for one turn only.
  angle: {
    width: 32,
    edges: f32.edges.filter(isAngle),
    draw: (random) => (random.bits(1) << 31n) | (0x40490fdbn - random.bits(25)),
  },
  count: small([0, 1, 31, 32, 33, 63, 64, -1, 15, 16, 17, 65, 255, 256, 257, 2 ** 31], 70),
  byte: small([0, 1, 31, 32, 63, 64, 255, 8, 33, 65, 128], 70),
  lane: small([0, 31, 1, 16, 30], 32),
  offset: small([0, 1, -1, 2, -2, 32, -32, 33], 13, -12),
  bytes: {
    width: 32,
    edges: [0n, -1n, 0x80808080n, 0x7f7f7f7fn, 0x80007fffn, 0x7fffffffn, 0x80000000n, 0x00ff0180n],
    draw: (random) =>
      [0, 1, 2, 3].reduce(
        (word) => word * 256n + BigInt(random.below(3) ? random.below(256) : random.pick(BYTES)),
        0n,
      ),
  },
};

/** Edges of each operand, by the number of operands; they are tried in every combination. */
const EDGES = [undefined, 400, 22, 8, 4];
const RANDOM_CASES = 320;

/** One array of bigints for each case. `depth` multiplies the number of random cases. */
export function casesFor(sources, depth) {
  const kinds = sources.map((name) => KINDS[name]);
  const random = new Random(sources.join(' '));
  const cases = kinds.reduce(
    (tuples, { edges }) =>
      tuples.flatMap((tuple) => edges.slice(0, EDGES[kinds.length]).map((x) => [...tuple, x])),
    [[]],
  );
  for (let i = 0; i < RANDOM_CASES * depth; i++) {
    cases.push(
      kinds.map(({ edges, draw }) => (random.below(5) ? draw(random) : random.pick(edges))),
    );
  }
  return cases.map((tuple) => tuple.map((x, i) => BigInt.asUintN(kinds[i].width, x)));
}
