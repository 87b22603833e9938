import t from 'tap';
import { CU, RawDriver, emulatorOnly, memoryAt, onGpu } from './raw-driver.mjs';

const out = new BigUint64Array(1);

t.test('an error has a name, and an unknown one has none', async (t) => {
  const cu = new RawDriver(t);
  cu.must('cuGetErrorName', CU.NOT_READY, out);
  t.equal(Buffer.from(memoryAt(out[0], 21)).toString(), 'CUDA_ERROR_NOT_READY\0');
  t.equal(cu.call('cuGetErrorString', 12345, out), 'INVALID_VALUE');
  t.equal(out[0], 0n);
});

t.test('bad flags, ordinals, attributes and pointers are refused', async (t) => {
  const cu = new RawDriver(t);
  t.equal(cu.call('cuInit', 1), 'INVALID_VALUE');
  t.equal(cu.call('cuDriverGetVersion', null), 'INVALID_VALUE');
  t.equal(cu.call('cuDeviceGet', out, cu.number('cuDeviceGetCount')), 'INVALID_DEVICE');
  t.equal(cu.call('cuDeviceGet', out, -1), 'INVALID_DEVICE');
  t.equal(cu.call('cuDeviceGetAttribute', out, 9999, cu.device), 'INVALID_VALUE');
  t.equal(cu.call('cuDevicePrimaryCtxRetain', out, 9999), 'INVALID_DEVICE');
});

t.test('a thread with no current context can make nothing', async (t) => {
  const cu = new RawDriver(t);
  cu.must('cuCtxSetCurrent', null);
  t.equal(cu.call('cuMemAlloc', out, 4), 'INVALID_CONTEXT');
  t.equal(cu.call('cuMemGetInfo', out, out), 'INVALID_CONTEXT');
  t.equal(cu.call('cuStreamCreate', out, CU.STREAM_NON_BLOCKING), 'INVALID_CONTEXT');
  t.equal(cu.call('cuEventCreate', out, 0), 'INVALID_CONTEXT');
  t.equal(cu.call('cuStreamQuery', null), 'INVALID_CONTEXT');
});

t.test('the primary context is shared, and lasts until its last release', async (t) => {
  const cu = new RawDriver(t);
  t.equal(cu.make('cuDevicePrimaryCtxRetain', cu.device), cu.context);
  cu.must('cuDevicePrimaryCtxRelease', cu.device);
  t.equal(cu.call('cuStreamQuery', cu.stream), 'SUCCESS');
  cu.must('cuDevicePrimaryCtxRelease', cu.device);
  t.equal(cu.call('cuDevicePrimaryCtxRelease', cu.device), 'INVALID_CONTEXT');
  if (!onGpu) t.equal(cu.call('cuStreamQuery', cu.stream), 'INVALID_HANDLE');
});

t.test('the card has the limits of compute capability 9.0', async (t) => {
  const cu = new RawDriver(t);
  const capability = ['MAJOR', 'MINOR'].map((part) => cu.attribute(`COMPUTE_CAPABILITY_${part}`));
  if (onGpu && capability.join('.') !== '9.0') return t.pass('', { skip: 'another generation' });
  const limits = {
    COMPUTE_CAPABILITY_MAJOR: 9,
    COMPUTE_CAPABILITY_MINOR: 0,
    MAX_THREADS_PER_BLOCK: 1024,
    MAX_BLOCK_DIM_X: 1024,
    MAX_BLOCK_DIM_Y: 1024,
    MAX_BLOCK_DIM_Z: 64,
    MAX_GRID_DIM_X: 2 ** 31 - 1,
    MAX_GRID_DIM_Y: 65535,
    MAX_GRID_DIM_Z: 65535,
    MAX_SHARED_MEMORY_PER_BLOCK: 49152,
    MAX_SHARED_MEMORY_PER_BLOCK_OPTIN: 232448,
    MAX_SHARED_MEMORY_PER_MULTIPROCESSOR: 233472,
    MAX_THREADS_PER_MULTIPROCESSOR: 2048,
    WARP_SIZE: 32,
  };
  for (const [name, value] of Object.entries(limits)) t.equal(cu.attribute(name), value, name);
});

t.test('options make a smaller card, and each device has its own', emulatorOnly, async (t) => {
  const whole = new RawDriver(t);
  const small = new RawDriver(t, {
    memory: 1 << 20,
    concurrentManagedAccess: false,
    limits: { maxThreadsPerBlock: 512, maxSharedBytesPerBlock: 32768, multiprocessors: 2 },
  });
  t.equal(small.number('cuDeviceTotalMem', small.device), 1 << 20);
  t.equal(small.attribute('MAX_THREADS_PER_BLOCK'), 512);
  t.equal(small.attribute('MAX_SHARED_MEMORY_PER_BLOCK'), 32768);
  t.equal(small.attribute('MAX_SHARED_MEMORY_PER_BLOCK_OPTIN'), 32768);
  t.equal(small.attribute('MULTIPROCESSOR_COUNT'), 2);
  t.equal(small.attribute('CONCURRENT_MANAGED_ACCESS'), 0);
  t.equal(whole.attribute('MAX_THREADS_PER_BLOCK'), 1024);
  t.equal(whole.attribute('CONCURRENT_MANAGED_ACCESS'), 1);
});

t.test('a closed device is gone once its context is released', emulatorOnly, async (t) => {
  const cu = new RawDriver(t);
  const address = cu.make('cuMemAlloc', 4);
  cu.backend.close();
  t.equal(cu.call('cuMemFree', address), 'SUCCESS');
  cu.must('cuDevicePrimaryCtxRelease', cu.device);
  t.equal(cu.call('cuDeviceGet', out, cu.device), 'INVALID_DEVICE');
});

t.test('stale handles, and those of another kind, are refused', emulatorOnly, async (t) => {
  const cu = new RawDriver(t);
  const event = cu.make('cuEventCreate', 0);
  t.equal(cu.call('cuStreamQuery', event), 'INVALID_HANDLE');
  t.equal(cu.call('cuCtxSetCurrent', event), 'INVALID_CONTEXT');
  cu.must('cuEventDestroy', event);
  t.equal(cu.call('cuEventDestroy', event), 'INVALID_HANDLE');
  cu.must('cuStreamDestroy', cu.stream);
  t.equal(cu.call('cuStreamSynchronize', cu.stream), 'INVALID_HANDLE');
});
