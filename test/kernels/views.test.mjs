import { readFileSync } from 'node:fs';
import t from 'tap';
import * as wk from 'warpkit';
import { fixture, openFor, range } from './fixtures/device.mjs';

const { array, compile, f64, hostArray, i16, i32, int3, shared, sized, struct, u8 } = wk;

const Regions = shared('Regions', {
  flag: u8,
  fixed: array(i16, 3),
  given: sized(u8),
  wide: struct('Wide', { x: f64 }, { align: 128 }),
  matrix: wk.tile(i32, 2, 4),
  own: wk.perThread(i16, 2),
  shared: wk.perWarp(u8, 3),
  phase: wk.overlay({ a: { bytes: sized(u8) }, b: { words: array(f64, 2) } }),
  scratch: wk.scratch(i32),
});
const lengths = { given: 5, bytes: 41 };

const gpu = openFor(t);
const module = await gpu.compileFile(fixture('views.cu'), { types: [Regions] });
const upTo = (n) => Int32Array.from(range(n));

t.test('subviews, strides and reshaping pick the right items', async (t) => {
  const expected = [
    [21, 22, 23],
    [0, 1],
    [],
    [1, 6, 11],
    [22, 23],
    [1, 7, 13, 19],
    [6, 14, 22],
    [8, 14],
    [9, 15],
    [10, 16],
    [7, 9],
  ].flatMap((view) => [...view, -1]);
  const out = new Int32Array(expected.length);
  await module.kernel('subviews').run({ grid: 1, block: 1 }, upTo(24), out);
  t.same([...out], expected);
});

t.test('the slices of the threads cover a span once', async (t) => {
  for (const count of [0, 5, 12, 100]) {
    const [data, sums, sizes] = [upTo(count), new Int32Array(12), new Uint32Array(12)];
    await module.kernel('slices').run({ grid: 1, block: [3, 2, 2] }, data, count, sums, sizes);
    const slices = range(12, (thread) => range(count).filter((i) => i % 12 === thread));
    t.same(
      [...data],
      range(count, (i) => 2 * i),
    );
    t.same(
      [...sums],
      slices.map((slice) => slice.reduce((sum, i) => sum + 2 * i, 0)),
    );
    t.same(
      [...sizes],
      slices.map((slice) => slice.length),
    );
  }
});

t.test('every kind of region has bytes of its own', async (t) => {
  const all = (count, value) => range(count, () => value);
  const expected = [
    [1, 2, 0],
    [all(3, 3), all(5, 4), all(8, 5)],
    [range(35), range(35, (thread) => thread + 1000)],
    [all(3, 100), all(3, 101)],
    [41 * 6, all(2, 7)],
  ].flat(2);
  const out = new Int32Array(expected.length);
  await module.kernel('regions').run({ grid: 1, block: [7, 5], lengths }, out);
  t.same([...out], expected);
});

t.test('copies follow pitches and strides', async (t) => {
  const points = range(6, (i) => ({ x: i, y: -i - 1, z: 9 }));
  const [out, column] = [new Int32Array(6), hostArray(int3, 3)];
  const config = { grid: 1, block: 4, lengths };
  await module.kernel('copies').run(config, upTo(24), out, hostArray(int3, points), column);
  t.same([...out], [7, 13, 8, 14, 9, 15]);
  t.same(column.toArray(), [points[0], points[2], points[4]]);
});

t.test('the emulator catches an overrun that stays inside valid memory', async (t) => {
  const emulator = openFor(t, { device: 'emulator' });
  const overrun = (await emulator.compileFile(fixture('views.cu'), { types: [Regions] })).kernel(
    'overrun',
  );
  const lines = readFileSync(fixture('views.cu'), 'utf8').split('\n');
  const out = emulator.zeros(i32, 8);
  const findings = async (which, index) =>
    (await overrun.inspect({ grid: 1, block: 1, lengths }, which, index, out)).findings;
  for (const [which, length] of [3, 5, 4, 4, 4].entries()) {
    const line = lines.findIndex((text) => text.includes(`which == ${which}`)) + 1;
    t.same(await findings(which, length - 1), []);
    t.match(await findings(which, length), [{ kind: 'out-of-bounds', line }]);
    t.match(await findings(which, -1), [{ kind: 'out-of-bounds', line }]);
  }
});

const ptxOf = async (source, options) =>
  (await compile(source, { arch: 'compute_90', ...options })).ptx;

t.test('on a GPU, bounds are checked only on request', async (t) => {
  const source = `#include <warpkit/span.cuh>
    __global__ void k(int* p, int n, int i) { wk::Span(p, n)[i] = 1; }`;
  t.notMatch(await ptxOf(source), /trap/);
  t.match(await ptxOf(source, { defines: { WARPKIT_BOUNDS_CHECKS: 1 } }), /vprintf[^]*trap/);
});

t.test('fixed regions compile to the instructions of hand-carved shared memory', async (t) => {
  const Fixed = shared('Fixed', { bins: array(i32, 256), matrix: wk.tile(i32, 32, 32), top: i32 });
  const body = (bin, cell, top) => `{
    const unsigned x = threadIdx.x, y = threadIdx.y;
    ${bin} = p[x]; ${cell('y', 'x')} = p[y]; ${top} = 1;
    __syncthreads();
    p[x] = ${bin} + ${cell('x', 'y')} + ${top}; }`;
  const byLayout = body('s.bins()[x]', (r, c) => `s.matrix()(${r}, ${c})`, 's.top()');
  const byHand = body('raw[x]', (r, c) => `((int(*)[33])(raw + 256))[${r}][${c}]`, 'raw[1312]');
  const instructions = (ptx) => ptx.match(/^\t[a-z][\w.]*/gm).length;
  const ours = await ptxOf(`__global__ void k(int* p, Fixed s) ${byLayout}`, { types: [Fixed] });
  const theirs = await ptxOf(`extern __shared__ int raw[]; __global__ void k(int* p) ${byHand}`);
  t.ok(
    instructions(ours) <= instructions(theirs),
    `${instructions(ours)} against ${instructions(theirs)}`,
  );
  t.notMatch(ours, /cvta\.shared|\.local/);
});

t.test("one thread's work and the block's cannot be mixed up", async (t) => {
  const kernel = (statement) => `#include <warpkit/block.cuh>
    __global__ void k(int* p) { wk::Span all(p, 64); ${statement}; }`;
  await t.resolves(ptxOf(kernel('all.mine().fill(0); wk::block::fill(all, 0)')));
  await t.rejects(ptxOf(kernel('all.fill(0)')), { code: 'COMPILE' });
  await t.rejects(ptxOf(kernel('wk::block::fill(all.mine(), 0)')), { code: 'COMPILE' });
});
