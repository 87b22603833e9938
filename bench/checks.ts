/** What the emulator's checks cost, in time and in memory. */
import { f32, open, type Device } from 'warpkit';
import { medians, milliseconds, type Figure, type Suite } from './harness.js';

const SOURCE = `
  __global__ void tree_sum(const float* in, float* out) {
    __shared__ float sums[256];
    const unsigned t = threadIdx.x;
    sums[t] = in[blockIdx.x * 256 + t];
    for (unsigned half = 128; half > 0; half /= 2) {
      __syncthreads();
      if (t < half) sums[t] += sums[t + half];
    }
    if (t == 0) out[blockIdx.x] = sums[0];
  }

  // Square matrices of 256 rows, one pair for each 256 blocks.
  __global__ void tiled_product(const float* in, float* out) {
    __shared__ float a[16][16], b[16][16];
    const unsigned x = threadIdx.x % 16, y = threadIdx.x / 16;
    const unsigned row = blockIdx.x / 16 * 16 + y, column = blockIdx.x % 16 * 16 + x;
    float sum = 0;
    for (int tile = 0; tile < 256; tile += 16) {
      a[y][x] = in[row * 256 + tile + x];
      b[y][x] = in[(tile + y) * 256 + column];
      __syncthreads();
      for (int k = 0; k < 16; k++) sum += a[y][k] * b[k][x];
      __syncthreads();
    }
    out[row * 256 + column] = sum;
  }

  __global__ void scale(const float* in, float* out) {
    const unsigned i = blockIdx.x * 256 + threadIdx.x;
    out[i] = 2 * in[i];
  }

  __global__ void gather(const float* in, float* out) {
    const unsigned i = blockIdx.x * 256 + threadIdx.x;
    out[i] = in[i * 2654435761u >> 16];
  }`;

const MIB = 2 ** 20;

async function prepare(gpu: Device, name: string, threads: number): Promise<() => Promise<void>> {
  const kernel = (await gpu.compile(SOURCE)).kernel(name);
  const [input, output] = [gpu.alloc(f32, threads), gpu.alloc(f32, threads)];
  input.fill(1);
  output.fill(1);
  await gpu.sync();
  return () => kernel.run({ threads, block: 256 }, input, output);
}

async function slowdown(name: string, threads: number): Promise<Figure> {
  using checked = open({ device: 'emulator' });
  using unchecked = open({ device: 'emulator', checks: false });
  const [on, off] = [
    await prepare(checked, name, threads),
    await prepare(unchecked, name, threads),
  ];
  const times = await medians(7, { on: () => milliseconds(on), off: () => milliseconds(off) });
  return {
    name: `${name.replace('_', ' ')}, 2^${Math.log2(threads)} threads, checks on`,
    unit: 'ms',
    value: times.on,
    peers: [{ name: 'checks off', value: times.off }],
  };
}

/** The most that the process grows while a kernel reads one buffer and writes another. */
async function memoryFor(bytes: number): Promise<Figure> {
  using gpu = open({ device: 'emulator' });
  const run = await prepare(gpu, 'scale', bytes / f32.size);
  const before = process.memoryUsage.rss();
  let most = before;
  const sampler = setInterval(() => (most = Math.max(most, process.memoryUsage.rss())), 1);
  await run();
  clearInterval(sampler);
  return {
    name: `memory of the checks, two ${bytes / MIB} MiB buffers`,
    unit: 'MiB',
    value: (most - before) / MIB,
    peers: [{ name: 'bytes touched', value: (2 * bytes) / MIB }],
  };
}

export const suite: Suite = {
  run: async () => [
    // First, while the allocator has no freed memory to use again.
    await memoryFor(64 * MIB),
    { ...(await slowdown('tree_sum', 2 ** 22)), goal: { atMost: 5 } },
    await slowdown('tiled_product', 2 ** 16),
    await slowdown('scale', 2 ** 22),
    await slowdown('gather', 2 ** 20),
  ],
};
