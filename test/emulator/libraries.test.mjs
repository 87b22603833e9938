import t from 'tap';
import { inBothBuilds, kernelsOf, openDevice, range, sum } from './support.mjs';

const values = range(384, (i) => (i * 7919 + 13) % 1009);
const input = () => Uint32Array.from(values);

inBothBuilds(t, 'groups.cu', (t, { run }) => {
  t.test('tiles within a warp, across warps and by label', async (t) => {
    t.same(await run('tiles', { block: 128 }, 384), [
      ...range(128, (i) => sum(range((i % 8) + 1, (j) => i - j))),
      ...range(128, (i) => sum(range(64, (j) => (i & 64) + j))),
      ...range(128, (i) => (i | 31) - (((i | 31) - i) % 3)),
    ]);
  });

  t.test('a function can take a group of any kind', async (t) => {
    t.same(await run('anyGroup', { block: 64 }, 5), [120, 376, 632, 888, 2016]);
  });

  t.test('coalesced threads share one atomic', async (t) => {
    t.same(await run('aggregatesAtomics', { grid: 3, block: 64 }, 67), [66, ...range(66, () => 1)]);
  });

  t.test('a cooperative grid synchronises', async (t) => {
    const out = await run(
      'rotatesAcrossTheGrid',
      { grid: 8, block: 48, cooperative: true },
      384,
      3,
    );
    t.same(
      out,
      range(384, (i) => (i + 3 * 48) % 384),
    );
  });

  t.test('asynchronous copies end at a wait, an mbarrier or a pipeline', async (t) => {
    const batches = (count) => range(64, (i) => sum(range(count, (b) => values[64 * b + 63 - i])));
    t.same(
      await run('copiesAsAGroup', { block: 128 }, 128, input()),
      values.slice(0, 128).reverse(),
    );
    t.same(await run('copiesBehindABarrier', { block: 64 }, 64, input()), batches(2));
    t.same(await run('pipelines', { block: 64 }, 64, input()), batches(4));
  });

  t.test("libcu++'s semaphores and atomics wait and wake", async (t) => {
    t.same(await run('usesStandardAtomics', { grid: 2, block: 40 }, 5), [80, 1, 42, 42, 80]);
  });
});

t.test("CUB's block and warp algorithms", async (t) => {
  const { run } = await kernelsOf(openDevice(t), 'cub.cu');
  const sorted = values.toSorted((a, b) => a - b);
  t.same(await run('radixSort', { block: 96 }, 384, input()), sorted);
  t.same(await run('mergeSort', { block: 128 }, 384, input()), sorted);
  t.same(
    await run('rakingScan', { block: 96 }, 384, input()),
    range(384, (i) => sum(values.slice(0, i + 1))),
  );
  t.same(await run('reduce', { block: 96 }, 1, input()), [sum(values.slice(0, 70))]);
  t.same(
    await run('histogram', { block: 96 }, 16, input()),
    range(16, (bin) => values.filter((value) => value % 16 === bin).length),
  );
  t.same(await run('warps', { block: 32 }, 33, input()), [
    ...range(32, (i) => sum(values.slice(i & ~7, i))),
    sum(values.slice(0, 7)),
  ]);
});

t.test('the math library, slow paths included', async (t) => {
  const functions = ['sin', 'cos', 'tan', 'exp', 'log', 'log1p', 'cbrt', 'atan', 'asinh', 'tanh'];
  const calls = [...functions.map((name) => `${name}(x)`), 'pow(x, T(0.37))', 'fmod(x, T(0.75))'];
  const reference = (x) => [...functions.map((name) => Math[name](x)), x ** 0.37, x % 0.75];
  const module = await openDevice(t).compile(
    `template <class T> __global__ void k(T* out, const T* in) {
       const T x = in[threadIdx.x];
       const T results[] = {${calls.join(', ')}};
       for (int i = 0; i < ${calls.length}; i++) out[threadIdx.x * ${calls.length} + i] = results[i];
     }`,
    { kernels: ['k<float>', 'k<double>'] },
  );
  for (const [name, Floats, tolerance] of [
    ['k<float>', Float32Array, 2e-6],
    ['k<double>', Float64Array, 2e-15],
  ]) {
    const xs = Floats.of(1e-9, 0.3, 1, 2.5, 41, 123456.7, 3e12, 1e30);
    const out = new Floats(xs.length * calls.length);
    await module.kernel(name).run({ grid: 1, block: xs.length }, out, xs);
    const expected = Floats.from([...xs].flatMap(reference));
    const isClose = (i) =>
      out[i] === expected[i] || Math.abs(out[i] / expected[i] - 1) <= tolerance;
    t.same(
      range(out.length).filter((i) => !isClose(i)),
      [],
      name,
    );
  }
});
