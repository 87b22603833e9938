import { deepStrictEqual } from 'node:assert';
import t from 'tap';
import * as wk from 'warpkit';
import { fixture, openFor, range } from './fixtures/device.mjs';

const { array, f32, hostArray, shared, sized, struct, u32, u8, uint2, uint4 } = wk;

const Odd = struct('Odd', { bytes: array(u8, 7) });
const Vec3 = struct('Vec3', { x: f32, y: f32, z: f32 });
const Pending = shared('Pending', { items: sized(uint2), top: u32 });

const gpu = openFor(t);
const module = await gpu.compileFile(fixture('tools.cu'), {
  types: [Odd, Vec3, Pending],
  kernels: ['extremes<float>', 'extremes<double>'],
});
const ONE = { grid: 1, block: 1 };

t.test('shuffles move a struct whose size is not a whole number of words', async (t) => {
  const value = (lane) => ({ bytes: range(7, (i) => lane * 7 + i) });
  const out = hostArray(Odd, 128);
  await module
    .kernel('shuffles')
    .run({ grid: 1, block: 32 }, hostArray(Odd, range(32, value)), out);
  const sources = [
    (l) => 31 - l,
    (l) => (l < 3 ? l : l - 3),
    (l) => (l > 28 ? l : l + 3),
    (l) => l ^ 5,
  ];
  t.same(out.toArray(), sources.flatMap((source) => range(32, source)).map(value));
});

for (const [cpp, Floats] of [
  ['float', Float32Array],
  ['double', Float64Array],
]) {
  t.test(`atomic min and max order every ${cpp}, and pass over NaN`, async (t) => {
    const numbers = [-Infinity, -2.5, -1, -(2 ** -140), -0, 0, 2 ** -140, 1, 2.5, Infinity];
    for (const offered of [...numbers.map((n) => [n]), [NaN], [1, NaN, -1, 0.5, -0.5]]) {
      const [lows, highs] = [Floats.from(numbers), Floats.from(numbers)];
      const olds = new Floats(numbers.length * offered.length);
      const config = { grid: numbers.length, block: offered.length };
      await module.kernel(`extremes<${cpp}>`).run(config, Floats.from(offered), lows, highs, olds);
      const real = offered.filter((n) => !Number.isNaN(n));
      t.doesNotThrow(() => {
        deepStrictEqual(
          [...lows],
          numbers.map((n) => Math.min(n, ...real)),
        );
        deepStrictEqual(
          [...highs],
          numbers.map((n) => Math.max(n, ...real)),
        );
        if (offered.length === 1) deepStrictEqual([...olds], numbers);
      }, `offering ${offered}`);
    }
  });
}

async function walk({ block, items, room }) {
  const [count, grid] = [2000, 2];
  const [visits, report] = [new Uint32Array(grid * count), hostArray(uint2, grid)];
  const spill = gpu.alloc(uint2, grid * room);
  await module
    .kernel('walk')
    .run({ grid, block, lengths: { items } }, count, visits, spill, room, report);
  spill.dispose();
  const { x: peak, y: refused } = report.get(1);
  return { visits: visits.subarray(count), peak, refused };
}

t.test('a stack gives back each item once, whether or not it spills', async (t) => {
  for (const block of [1, 33, [8, 8]]) {
    for (const items of [0, 7, 2000]) {
      const { visits, peak, refused } = await walk({
        block,
        items,
        room: items === 2000 ? 0 : 2000,
      });
      t.ok(
        visits.every((n) => n === 1) && peak > 7 && refused === 0,
        `block ${block}, ${items} shared`,
      );
    }
  }
});

t.test('a full stack refuses pushes, counts them, and keeps the rest', async (t) => {
  const { visits, peak, refused } = await walk({ block: 32, items: 10, room: 20 });
  t.equal(peak, 30);
  t.ok(refused > 0);
  t.equal(visits.filter((n) => n === 2).length, refused);
  const parentWasVisited = (i) => i === 0 || visits[((i + 1) >> 1) - 1] === 1;
  t.ok(visits.every((n, i) => (parentWasVisited(i) ? n === 1 || n === 2 : n === 0)));
});

async function philox([x, y, z, w], [keyX, keyY]) {
  const out = hostArray(uint4, 1);
  await module.kernel('philox').run(ONE, { x, y, z, w }, { x: keyX, y: keyY }, out);
  return Object.values(out.get(0));
}

t.test("Philox gives Random123's known answers", async (t) => {
  const knownAnswers = [
    '00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8',
    'ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd',
    '243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1',
  ];
  for (const line of knownAnswers) {
    const words = line.split(' ').map((word) => parseInt(word, 16));
    t.same(await philox(words.slice(0, 4), words.slice(4, 6)), words.slice(6));
  }
});

t.test('a stream counts through its position, with a carry', async (t) => {
  const out = new Uint32Array(8);
  await module.kernel('words').run(ONE, (2n << 32n) | 1n, (4n << 32n) | 3n, 0xffffffffn, 8, out);
  const groups = [await philox([0xffffffff, 0, 3, 4], [1, 2]), await philox([0, 1, 3, 4], [1, 2])];
  t.same([...out], groups.flat());
});

t.test('draws have the ranges and moments of their distributions', async (t) => {
  const n = 2 ** 15;
  const draws = [Float32Array, Float64Array, Uint32Array, Float32Array].map((Type) => new Type(n));
  await module.kernel('draws').run({ grid: n / 256, block: 256 }, ...draws);
  const [uniform, fine, below, normal] = draws;
  const near = (values, f, mean, deviation) => {
    const found = values.reduce((sum, x) => sum + f(x), 0) / n;
    t.ok(Math.abs(found - mean) < (4 * deviation) / Math.sqrt(n), `${found} is near ${mean}`);
  };
  t.ok([...uniform, ...fine].every((x) => x >= 0 && x < 1) && below.every((x) => x < 3 * 2 ** 30));
  near(uniform, (x) => x, 0.5, 0.29);
  near(fine, (x) => (x * 2 ** 40) % 1, 0.5, 0.29);
  // With no second draw, this bound would give multiples of 3 half of the time.
  near(below, (x) => Number(x % 3 === 0), 1 / 3, 0.48);
  near(normal, (x) => x, 0, 1);
  near(normal, (x) => x * x, 1, 1.42);
});

t.test('vector arithmetic works on structs and on built-in vectors', async (t) => {
  const [out, scalars] = [hostArray(Vec3, 13), new Float32Array(8)];
  const integers = hostArray(wk.int4, [{ x: 1, y: 2, z: 3, w: -5 }]);
  const doubles = hostArray(wk.double2, [{ x: 3, y: 4 }]);
  const [a, b] = [
    { x: 2, y: 3, z: 6 },
    { x: 4, y: -2, z: 1 },
  ];
  await module.kernel('vectors').run(ONE, a, b, out, scalars, integers, doubles);
  const results = out.toArray().map(Object.values);
  const unit = results.pop();
  t.same(results, [
    [6, 1, 7],
    [-6, 8, -4],
    [-1, -1.5, -3],
    [2.75, -0.5, 13],
    [15, 22, -16],
    [2, -2, 1],
    [4, 3, 6],
    [4, 2, 1],
    [3, -1, 1],
    [3, 0.5, 3.5],
    [2, -3, 6],
    [6, 6, 6],
  ]);
  t.ok([2, 3, 6].every((x, i) => Math.abs(unit[i] - x / 7) < 1e-6));
  t.same([...scalars], [8, 7, -2, 4, 1, 0, 1, -1]);
  t.same(
    [integers.get(0), doubles.get(0)],
    [
      { x: 1, y: 3, z: 4, w: -7 },
      { x: 0.6, y: 0.8 },
    ],
  );
});
