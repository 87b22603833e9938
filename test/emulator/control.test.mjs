import t from 'tap';
import { u32 } from 'warpkit';
import { inBothBuilds, openDevice, range, sum } from './support.mjs';

function collatzSteps(x) {
  let steps = 0;
  while (x !== 1 && (++steps <= 40 || x % 2 === 0)) x = x % 2 ? 3 * x + 1 : x / 2;
  return steps;
}

inBothBuilds(t, 'control.cu', (t, { run }) => {
  t.test('lanes that leave a loop at different times come together after it', async (t) => {
    const out = await run('reconverges', { block: 40 }, 80);
    t.same(
      out.slice(0, 40),
      range(40, (i) => collatzSteps(i + 1)),
    );
    t.same(
      out.slice(40),
      range(40, (i) => (i < 32 ? 0xffffffff : 0xff)),
    );
  });

  t.test('a branch is taken by its own lanes alone', async (t) => {
    t.same(
      await run('diverges', { block: 32 }, 32),
      range(32, (i) => (i % 4 === 1 ? 0x22222222 : 0)),
    );
  });

  t.test('threads and blocks are numbered with x fastest', async (t) => {
    const expected = range(12 * 42, (i) => (Math.floor(i / 42) << 16) | (((i % 42) % 32) * 0x101));
    t.same(await run('coordinates', { grid: [2, 3, 2], block: [7, 3, 2] }, 12 * 42), expected);
  });

  t.test('a loop may have two entries', async (t) => {
    const expected = range(32, (i) => {
      let x = i;
      for (let trip = 0; trip === 0 || trip < i % 7; trip++)
        x = (trip || i % 2 === 0 ? x * 3 + 1 : x) ^ trip;
      return x;
    });
    t.same(await run('irreducible', { block: 32 }, 32), expected);
  });

  t.test('each lane recurses to its own depth, and keeps its own frames', async (t) => {
    const expected = range(32, (i) => [
      (i % 4) + 1 + (i % 2),
      10 + (i % 5) + sum(range(i % 5, (n) => 11 + n)),
    ]);
    t.same(await run('recurses', { block: 32 }, 64), expected.flat());
  });

  t.test('structs pass to and from functions by value', async (t) => {
    t.same(
      await run('passesStructs', { block: 32 }, 32),
      range(32, (i) => (10 * (i % 5) + 7) * 1000 + 2 * i),
    );
  });

  t.test('lanes call different functions through pointers and virtual tables', async (t) => {
    const expected = range(32, (i) => (i % 2 ? i * i : 2 * i) + (i % 3 ? 10000 * i : 0));
    t.same(await run('callsThroughPointers', { block: 32 }, 32), expected);
  });

  t.test('a jump table sends each lane its own way', async (t) => {
    t.same(
      await run('jumpTable', { block: 32 }, 32),
      range(32, (i) => 100 * ((i % 3) + 1)),
    );
  });

  t.test('inline PTX has scopes, labels, vectors and expressions', async (t) => {
    const expected = range(32, (i) => [sum(range(i)) + 3, (5 << 16) | i, i < 16 ? 7 : 5]);
    t.same(await run('inlinePtx', { block: 32 }, 96), expected.flat());
  });

  t.test('alloca gives each lane its own size', async (t) => {
    t.same(
      await run('allocatesOnStack', { block: 32 }, 32),
      range(32, (i) => sum(range((i % 9) + 1))),
    );
  });
});

t.test('hand-written functions take and return registers', async (t) => {
  const gpu = openDevice(t);
  const module = await gpu.load(`
    .version 8.0
    .target sm_90
    .address_size 64
    .global .u32 weights[2][2] = {{1, 2}, {3}};
    .func (.reg .u32 result) scale(.reg .u32 x, .reg .u32 by) { mul.lo.u32 result, x, by; ret; }
    .visible .entry k(.param .u64 .ptr.global.align 4 out) {
      .reg .u32 t, w;
      .reg .u64 at;
      mov.u32 t, %tid.x;
      ld.param.u64 at, [out];
      mad.wide.u32 at, t, 4, at;
      ld.global.u32 w, [weights + 8];
      call (t), scale, (t, w);
      call (t), scale, (t, 010);
      st.global.u32 [at], t;
    }`);
  const out = gpu.zeros(u32, 4);
  await module.kernel('k').run({ grid: 1, block: 4 }, out);
  t.same([...(await out.read())], [0, 24, 48, 72]);
});
