// Holds the race check against plain vector clocks that remember every access to every byte.
import { fileURLToPath } from 'node:url';
import t from 'tap';
import { u32, u8 } from 'warpkit';
import { emulatorFor } from './cases.mjs';

const [READ, WRITE, ADD, SYNC_WARP, SYNC_THREADS] = [0, 1, 2, 3, 4];
const MEMORY_BYTES = 512;
const STEPS = 40;
const PROGRAMS = Number(process.env.WARPKIT_TEST_PROGRAMS ?? 300);

function randomFrom(seed) {
  let state = seed;
  return (limit) => {
    state = (state + 0x9e3779b9) | 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x21f0aaad);
    return (Math.imul(mixed ^ (mixed >>> 15), 0x735a2d97) >>> 8) % limit;
  };
}

class Model {
  constructor(threads) {
    this.clocks = Array.from({ length: threads }, (_, own) =>
      Array.from({ length: threads }, (_, other) => Number(own === other)),
    );
    this.accesses = Array.from({ length: MEMORY_BYTES }, () => []);
  }

  meet(group) {
    const joined = this.clocks.map((_, i) => Math.max(...group.map((own) => this.clocks[own][i])));
    for (const own of group) this.clocks[own] = joined.with(own, joined[own] + 1);
  }

  /** The earlier accesses that this one would race with. */
  rivals(thread, action, offset, width) {
    const races = (other) =>
      (action === WRITE || action !== other.action) &&
      other.time > this.clocks[thread][other.thread];
    return this.accesses.slice(offset, offset + width).flatMap((byte) => byte.filter(races));
  }

  record(thread, action, offset, width, value) {
    const access = { thread, action, value, time: this.clocks[thread][thread] };
    for (const byte of this.accesses.slice(offset, offset + width)) byte.push(access);
  }
}

/** A program with no race, or with just one access that races. */
function makeProgram(seed) {
  const random = randomFrom(seed);
  const inShared = random(2) === 0;
  const grid = inShared ? 1 : 1 + random(3);
  const block = [8, 32, 40, 96][random(4)];
  const threads = [...Array(grid * block).keys()];
  const model = new Model(threads.length);
  const groupsBy = (keyOf) =>
    [...new Set(threads.map(keyOf))].map((key) => threads.filter((each) => keyOf(each) === key));
  const laneOf = (thread) => (thread % block) % 32;
  const raceFrom = seed % 2 === 0 ? Infinity : random(STEPS);
  const [script, values] = [[], []];
  let hasRace = false;

  for (let step = 0; step < STEPS; step++) {
    const action = [READ, READ, READ, READ, WRITE, WRITE, ADD, SYNC_WARP, SYNC_WARP, SYNC_THREADS][
      random(10)
    ];
    const width = action === ADD ? 4 : [1, 2, 4, 16][random(4)];
    const operands = threads.map(() => -1);
    const stored = threads.map(() => 1 + random(255));
    if (action === SYNC_THREADS) {
      for (const group of groupsBy((thread) => Math.floor(thread / block))) model.meet(group);
    } else if (action === SYNC_WARP) {
      const split = [0, 0, 16, 1, 12][random(5)];
      for (const group of groupsBy(
        (thread) => thread - laneOf(thread) + (laneOf(thread) & split),
      )) {
        model.meet(group);
        const mask = group.reduce((bits, thread) => bits | (1 << laneOf(thread)), 0);
        for (const thread of group) operands[thread] = mask;
      }
    } else {
      const [base, stride, divisor] = [
        random(512),
        [0, 1, 1, 3, 511][random(5)],
        [1, 1, 2, 16][random(4)],
      ];
      const [isScattered, oneIn] = [random(5) === 0, [1, 1, 2, 16][random(4)]];
      for (const thread of threads.filter(() => random(oneIn) === 0)) {
        const item = isScattered ? random(512) : base + Math.floor(thread / divisor) * stride;
        const offset = (item * width) % MEMORY_BYTES;
        const rivals = model.rivals(thread, action, offset, width);
        if (rivals.length > 0) {
          // Stores of one value are no race, and a race with few rivals is the hardest to see.
          const isPlain = rivals.every(({ value }) => value !== stored[thread]);
          if (hasRace || step < raceFrom || !isPlain || new Set(rivals).size > 2) continue;
          hasRace = true;
        }
        model.record(thread, action, offset, width, stored[thread]);
        operands[thread] = offset;
      }
    }
    script.push(action, width, ...operands);
    values.push(...stored);
  }
  return { grid, block, inShared, script, values, hasRace };
}

const gpu = emulatorFor(t);
const module = await gpu.compileFile(fileURLToPath(new URL('kernels/script.cu', import.meta.url)));
const wrong = [];
let racy = 0;
for (let seed = 0; seed < PROGRAMS; seed++) {
  const { grid, block, inShared, script, values, hasRace } = makeProgram(seed);
  const { findings } = await gpu.scope(() =>
    module
      .kernel('follow')
      .inspect(
        { grid, block },
        gpu.upload(Int32Array.from(script)),
        STEPS,
        inShared,
        gpu.upload(Uint8Array.from(values)),
        gpu.zeros(u8, MEMORY_BYTES),
        gpu.zeros(u32, grid * block),
      ),
  );
  const kinds = [...new Set(findings.map(({ kind }) => kind))].join();
  if (kinds !== (hasRace ? 'race' : '')) wrong.push({ seed, hasRace, found: findings[0]?.message });
  racy += Number(hasRace);
}
t.ok(racy > PROGRAMS / 3, `${racy} of ${PROGRAMS} programs have a race`);
t.strictSame(wrong, [], 'a race is found in just those');
