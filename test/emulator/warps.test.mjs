import t from 'tap';
import { inBothBuilds, range, sum } from './support.mjs';

const byHalf = (low, high) => range(32, (i) => (i < 16 ? low : high));

inBothBuilds(t, 'warps.cu', (t, { run }) => {
  t.test('shuffles keep within their segments', async (t) => {
    t.same(await run('shuffles', { block: 32 }, 128), [
      ...range(32, (i) => (i % 8 < 3 ? i : i - 3)),
      ...range(32, (i) => (i % 16 > 10 ? i : i + 5)),
      ...range(32, (i) => i ^ 9),
      ...range(32, (i) => (i & ~3) + ((37 - i) % 4)),
    ]);
  });

  t.test('the halves of a warp vote and match apart', async (t) => {
    t.same(await run('votes', { block: 32 }, 128), [
      ...byHalf(0x9249, 0x49240000),
      ...byHalf(5, 6),
      ...range(32, (i) => (i % 2 ? 0xaaaaaaaa : 0x55555555)),
      ...byHalf(0x10000, 0),
    ]);
  });

  t.test('redux knows signs, and elect picks one lane', async (t) => {
    t.same(await run('reduces', { block: 32 }, 8), [496, 2 ** 32 - 5, 0, 26, 15, 64, 6, 1]);
  });

  t.test('lanes meet at a shuffle from different branches', async (t) => {
    const out = await run('meetsFromTwoBranches', { block: 32 }, 64);
    t.same(
      out.slice(0, 32),
      range(32, (i) => (i % 2 ? i + 999 : (i + 1) ** 2 + 1)),
    );
  });

  t.test('a barrier does not wait for threads that have returned', async (t) => {
    t.same(
      await run('returnsEarly', { block: 128 }, 70),
      range(70, (i) => 69 - i),
    );
  });

  t.test('barriers count and vote, with a partial warp', async (t) => {
    t.same(
      await run('countsAtBarriers', { block: 100 }, 100),
      range(100, () => 340110),
    );
  });

  t.test('named barriers pass work from warp to warp', async (t) => {
    t.same(
      await run('namedBarriers', { block: 96 }, 128),
      range(128, (i) => 100 * (i >> 5) + 31 - (i % 32)),
    );
  });

  t.test('every lane gets a lock that its own warp spins on', async (t) => {
    t.same(await run('locksInsideAWarp', { grid: 3, block: 70 }, 2), [0, 210]);
  });

  t.test('a thread may wait for later lanes and later warps', async (t) => {
    t.same(await run('waitsForLaterThreads', { block: 70 }, 71), [...range(70, (i) => 69 - i), 70]);
  });

  t.test('a wait that keeps changing memory still gives way', async (t) => {
    t.same(await run('waitsByWriting', { grid: 2, block: 1 }, 2), [2 ** 16 + 1, 1]);
  });

  t.test(
    'a block may wait for an earlier one, in a grid far too large to be resident',
    async (t) => {
      const out = await run('waitsForEarlierBlocks', { grid: 5000, block: 64 }, 5001);
      t.equal(out[4999], 1 + sum(range(5000)));
    },
  );

  t.test('resident blocks may wait for one another', async (t) => {
    const out = await run('waitsForAllBlocks', { grid: 64, block: 64 }, 65);
    t.same(out, [64, ...range(64, () => 1)]);
  });

  t.test('the clock advances', async (t) => {
    t.same(
      await run('waitsForTheClock', { block: 40 }, 40),
      range(40, () => 1),
    );
  });
});
