import t from 'tap';
import { array, shared, u32 } from 'warpkit';
import { openEmulator } from './support.mjs';

const Buffers = shared('Buffers', { front: array(u32, 32), back: array(u32, 40) });

const module = await openEmulator(t, { checks: false }).compile(
  `__global__ void measures(unsigned* out, Buffers s) {
     unsigned *front = s.front().data(), *back = s.back().data();
     back[3] = 7;
     out[0] = back - front;
     out[1] = front + 32 == back;
     out[2] = *(front + (back - front) + out[2] + 3);
   }

   __device__ unsigned* volatile stored;

   __global__ void offsetsABuffer(unsigned* out, const unsigned* in, Buffers s) {
     stored = s.front().data();
     unsigned* back = s.back().data();
     out[0] = in[back - stored];
     out[1] = in[reinterpret_cast<size_t>(back + 1) % 16];
   }

   __global__ void swaps(unsigned* out, unsigned rounds, unsigned index, Buffers s) {
     unsigned *from = s.front().data(), *to = s.back().data();
     #pragma unroll 1
     for (unsigned round = 0; round < rounds; round++) {
       unsigned* other = from;
       from = to;
       to = other;
       __syncthreads();
     }
     from[index] = 1;
   }

   __global__ void chooses(unsigned* out, int index, Buffers s) {
     unsigned* target = threadIdx.x == 0 ? out : s.back().data();
     atomicAdd(target + (threadIdx.x == 0 ? 100 : index), 1);
   }`,
  { types: [Buffers] },
);

async function run(name, block, ...rest) {
  const out = new Uint32Array(101);
  await module.kernel(name).run({ grid: 1, block }, out, ...rest);
  return [...out.subarray(0, 3)];
}

const overruns = (region) => ({ findings: [{ kind: 'out-of-bounds', message: RegExp(region) }] });

t.test('pointers into different regions compare and subtract as on a GPU', async (t) => {
  t.same(await run('measures', 1), [32, 1, 7]);
});

t.test('a number made from such a pointer has no bounds', async (t) => {
  const indices = Uint32Array.from({ length: 40 }, (_, index) => index);
  t.same(await run('offsetsABuffer', 1, indices), [32, 4, 0]);
});

t.test('a raw pointer keeps the bounds of its region through a loop', async (t) => {
  await t.resolves(run('swaps', 1, 3, 39));
  await t.rejects(run('swaps', 1, 2, 32), overruns('front'));
});

t.test('lanes that choose between a region and a buffer keep the bounds of each', async (t) => {
  await t.resolves(run('chooses', 2, 0));
  await t.rejects(run('chooses', 2, -1), overruns('back'));
});
