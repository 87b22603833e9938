// Loaded and linked code, run on the device that WARPKIT_DEVICE names, or else the emulator.
import { readFileSync } from 'node:fs';
import t from 'tap';
import { compile, f32, i32, open, perThread, ptr, shared, u32 } from 'warpkit';

const gpu = open(process.env.WARPKIT_DEVICE ? {} : { device: 'emulator' });
t.teardown(() => gpu.close());

const ptx = (body) => `.version 7.0\n.target sm_75\n.address_size 64\n${body}`;
const warp = { grid: 1, block: 32 };
const ramp = (f) => Array.from({ length: 32 }, (_, i) => f(i));

/** Trades `%value` with the thread at the other end of the warp, through the array `room`. */
const mirror = `
  mov.u32 %me, %tid.x; mov.u32 %base, room;
  mad.lo.u32 %at, %me, 4, %base; st.shared.u32 [%at], %value;
  bar.sync 0;
  sub.u32 %me, 31, %me;
  mad.lo.u32 %at, %me, 4, %base; ld.shared.u32 %value, [%at];`;

t.test('hand-written PTX with its own shared storage links with CUDA C++', async (t) => {
  const module = await gpu.link([
    `extern "C" __device__ int mirror(int);
     __device__ int scaled(int);
     static __device__ int room = 1000;
     __global__ void k(int* out) { out[threadIdx.x] = mirror(scaled(threadIdx.x)) + atomicAdd(&room, 0); }`,
    'namespace tune { __constant__ int gain = 1; } __device__ int scaled(int x) { return x * tune::gain; }',
    ptx(`.shared .align 4 .b8 room[128];
      .visible .func (.param .b32 out) mirror(.param .b32 in) {
        .reg .b32 %me, %base, %at, %value;
        ld.param.b32 %value, [in]; ${mirror} st.param.b32 [out], %value; ret;
      }`),
  ]);
  module.symbol('tune::gain', i32).write(Int32Array.of(3));
  const out = new Int32Array(32);
  await module.kernel('k').run(warp, out);
  t.same(
    [...out],
    ramp((i) => 1000 + 3 * (31 - i)),
  );
});

t.test("foreign PTX's dynamic shared memory is sized from a layout", async (t) => {
  const module = await gpu.load(
    ptx(`.extern .shared .align 4 .b8 room[];
      .visible .entry reverse(.param .u64 values) {
        .reg .b32 %me, %base, %at, %value; .reg .b64 %p;
        ld.param.u64 %p, [values]; mov.u32 %me, %tid.x; mad.wide.u32 %p, %me, 4, %p;
        ld.u32 %value, [%p]; ${mirror} st.u32 [%p], %value; ret;
      }`),
  );
  const sharedBytes = shared('Room', { slots: perThread(u32) }).bytes({ block: 32 });
  const values = Uint32Array.from(ramp((i) => i));
  await module.kernel('reverse', [ptr(u32)]).run({ ...warp, sharedBytes }, values);
  t.same(
    [...values],
    ramp((i) => 31 - i),
  );
});

t.test("nvcc's fatbins run", async (t) => {
  for (const name of ['zstd', 'lz4']) {
    const module = await gpu.load(
      readFileSync(new URL(`fixtures/${name}.fatbin`, import.meta.url)),
    );
    const values = Float32Array.of(1, 2, 3);
    await module.kernel('scale', [f32, ptr(f32), i32]).run(warp, 10, values, 3);
    t.same([...values], [12, 22, 32], name);
    t.same([...(await module.symbol('bias', f32).read())], [1, 2]);
  }
});

t.test('what was compiled with no device runs on one', async (t) => {
  const source = '__global__ void add(int* p, short by) { *p += by; }';
  const compiled = await compile(source, { arch: gpu.info.arch });
  const forms = [compiled, compiled.ptx, ...(gpu.kind === 'cuda' ? [compiled.binary] : [])];
  for (const form of forms) {
    const value = Int32Array.of(50);
    await (await gpu.load(form)).kernel('add').run({ grid: 1, block: 1 }, value, -8);
    t.equal(value[0], 42);
  }
});
