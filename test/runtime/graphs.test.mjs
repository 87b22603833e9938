import t from 'tap';
import { u32 } from 'warpkit';
import { coded, collectGarbage, commonKernels, hold, one, openFor, Ray, ray } from './support.mjs';

const gpu = openFor(t);
const kernels = await commonKernels(gpu);
const { add, copy } = kernels;
const contents = async (buffer) => [...(await buffer.read())];

t.test(
  'a graph records launches, copies, fills and writes, and runs none until launched',
  async (t) => {
    const [total, out, rays] = [gpu.pinned(u32, 1), gpu.zeros(u32, 3), gpu.zeros(Ray, 3)];
    const graph = gpu.capture(() => {
      add.launch(one, total, 1, 2);
      out.copyFrom(total, { stream: gpu.stream() });
      out.write([7], 1);
      add.launch({ threads: 3 }, out, 3, 1);
      rays.fill(ray(4));
    });
    t.same([total.view[0], ...(await contents(out))], [0, 0, 0, 0]);
    graph.launch();
    t.throws(() => total.view, coded('BUSY'));
    await graph.run({ stream: gpu.stream() });
    t.same([total.view[0], ...(await contents(out))], [4, 5, 8, 2]);
    t.same(await contents(rays), [ray(4), ray(4), ray(4)]);
  },
);

t.test('a graph keeps its buffers and its module alive', async (t) => {
  const out = gpu.zeros(u32, 1);
  const graph = await (async () => {
    const own = await commonKernels(gpu);
    return gpu.capture(() => {
      const temporary = gpu.alloc(u32, 1);
      own.copy.launch(one, temporary, gpu.upload(u32, [42]), 1);
      out.copyFrom(temporary);
      temporary.dispose();
    });
  })();
  for (let round = 0; round < 2; round++) {
    await new Promise(setImmediate);
    collectGarbage();
  }
  gpu.memoryInfo();
  const bystanders = [gpu.upload(u32, [1]), gpu.upload(u32, [1])];
  await graph.run();
  t.same(await Promise.all([out, ...bystanders].map(contents)), [[42], [1], [1]]);
});

t.test('a buffer disposed of after the capture stops the replay', async (t) => {
  const buffer = gpu.zeros(u32, 1);
  const graph = gpu.capture(() => add.launch(one, buffer, 1, 1));
  buffer.dispose();
  t.throws(() => graph.launch(), coded('DISPOSED', /graph uses a device buffer of 1 u32/));
});

t.test('a queued replay outlives its graph', async (t) => {
  const out = gpu.zeros(u32, 1);
  const graph = gpu.capture(() => copy.launch(one, out, gpu.upload(u32, [3]), 1));
  const release = hold(gpu, kernels);
  graph.launch();
  graph.dispose();
  release();
  t.same(await contents(out), [3]);
  t.throws(() => graph.launch(), coded('DISPOSED'));
});

t.test('a wait inside a capture is a clear error, and leaves the device usable', async (t) => {
  const buffer = gpu.zeros(u32, 1);
  const graph = gpu.capture(() => {});
  const waits = [
    () => gpu.sync(),
    () => buffer.read(),
    () => buffer.writeAsync([1]),
    () => add.run(one, buffer, 1, 1),
    () => graph.run(),
    () => graph.launch(),
    () => gpu.capture(() => {}),
    () => gpu.defaultStream.record(),
  ];
  for (const wait of waits) {
    const record = () => void (add.launch(one, buffer, 1, 1), wait());
    t.throws(() => gpu.capture(record), coded('UNSUPPORTED', /capture/));
  }
  t.throws(() => gpu.capture(async () => {}), coded('ARGUMENT', /synchronous/));
  t.throws(() => gpu.capture(() => Promise.resolve()), coded('ARGUMENT', /synchronous/));
  await graph.run();
  t.same(await contents(buffer), [0]);
});
