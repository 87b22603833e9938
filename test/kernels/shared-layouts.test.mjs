import t from 'tap';
import { array, f32, f64, overlay, perThread, shared, sized, u32, u8 } from 'warpkit';
import { Ray } from '../layout/fixtures/layouts.mjs';
import { openFor } from './fixtures/device.mjs';

const Stack = shared('Stack', { rays: array(Ray, 2000) });
const Given = shared('Given', { items: sized(u32) });
const Bytes = shared('Bytes', { items: perThread(u8) });
const Doubles = shared('Doubles', { items: perThread(f64) });
const Phases = shared('Phases', {
  phase: overlay({ a: { x: perThread(u32) }, b: { y: perThread(f32) } }),
});
const options = {
  types: [Stack, Given, Bytes, Doubles, Phases],
  kernels: ['reverse<unsigned char, Bytes>', 'reverse<double, Doubles>'],
};

const source = `#include <warpkit/block.cuh>
__global__ void deep(unsigned* out, Stack s) {
  wk::block::fill(s.rays(), Ray{{}, {}, 7});
  if (threadIdx.x == 0) *out = s.rays()[1999].bounces;
}
__global__ void both(unsigned* out, Given s) {
  __shared__ unsigned own[8000];
  wk::block::fill(wk::Span(own), 1);
  wk::block::fill(s.items(), 20);
  if (threadIdx.x == 0) *out = own[7999] + s.items()[0] + s.items().last(1)[0];
}
template <class T, class Layout>
__global__ void reverse(T* data, Layout s) {
  s.items()[threadIdx.x] = data[threadIdx.x];
  __syncthreads();
  data[threadIdx.x] = s.items()[blockDim.x - 1 - threadIdx.x];
}
__global__ void reuse(unsigned* out, bool barrier, Phases s) {
  s.phase().a().x()[threadIdx.x] = threadIdx.x;
  __syncthreads();
  out[threadIdx.x] = s.phase().a().x()[63 - threadIdx.x];
  if (barrier) __syncthreads();
  s.phase().b().y()[threadIdx.x] = 0.5f;
}`;

const gpu = openFor(t);
const module = await gpu.compile(source, options);
const BLOCK = { grid: 1, block: 64 };

t.test('more than 48 KiB launches, alone or only together with static memory', async (t) => {
  const out = new Uint32Array(1);
  await module.kernel('deep').run(BLOCK, out);
  t.equal(out[0], 7);
  await module.kernel('both').run({ ...BLOCK, lengths: { items: 8000 } }, out);
  t.equal(out[0], 41);
});

t.test('the length that a refusal suggests is the most that launches', async (t) => {
  const run = (items) =>
    module.kernel('both').run({ ...BLOCK, lengths: { items } }, new Uint32Array(1));
  const error = await t.rejects(run(1_000_000), {
    code: 'SHARED_MEMORY',
    message: /4,000,000 +items/,
  });
  const most = Number(/at most ([\d,]+) u32/.exec(error.message)[1].replaceAll(',', ''));
  await t.resolves(run(most));
  await t.rejects(run(most + 1), { code: 'SHARED_MEMORY' });
});

t.test('instances of one template take layouts of different element types', async (t) => {
  for (const [name, Items] of [
    [options.kernels[0], Uint8Array],
    [options.kernels[1], Float64Array],
  ]) {
    const data = Items.of(1, 2, 3);
    await module.kernel(name).run({ grid: 1, block: 3 }, data);
    t.same([...data], [3, 2, 1]);
  }
});

t.test('reusing an overlay with no barrier is a race', async (t) => {
  const emulator = openFor(t, { device: 'emulator' });
  const reuse = (await emulator.compile(source, options)).kernel('reuse');
  const out = emulator.alloc(u32, 64);
  t.same((await reuse.inspect(BLOCK, out, true)).findings, []);
  t.match((await reuse.inspect(BLOCK, out, false)).findings, [{ kind: 'race' }]);
});
