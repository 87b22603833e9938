import t from 'tap';
import { i32, u32 } from 'warpkit';
import { nativeDriver } from '../../dist/lib/driver/native.js';
import {
  coded,
  collectGarbage,
  commonKernels,
  hold,
  Node,
  one,
  openFor,
  Ray,
  ray,
} from './support.mjs';

const gpu = openFor(t);
const kernels = await commonKernels(gpu);
const { add, copy } = kernels;
const setOne = '__global__ void set(unsigned* out) { *out = 1; }';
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

const node = (value, next = null) => gpu.upload(Node, [{ value, next }]);

t.test('links move when a graph is replayed, not when it is captured', async (t) => {
  const [total, first, second] = [gpu.zeros(i32, 1), node(10), node(20)];
  const [source, head] = [node(1, first), gpu.zeros(Node, 1)];
  const graph = gpu.capture(() => {
    head.copyFrom(source);
    kernels.sumList.launch(one, total, head);
  });
  await graph.run();
  source.write([{ value: 1, next: second }]);
  first.dispose();
  await graph.run();
  t.same(await contents(total), [21]);
  second.dispose();
  t.throws(() => kernels.sumList.launch(one, total, head), coded('DISPOSED'));
  t.throws(() => graph.launch(), coded('DISPOSED'));

  for (const clear of [() => head.fill(), () => head.write([{ value: 0, next: null }])]) {
    const target = node(2);
    head.write([{ value: 1, next: target }]);
    const clearing = gpu.capture(clear);
    target.dispose();
    t.throws(() => kernels.sumList.launch(one, total, head), coded('DISPOSED'));
    clearing.launch();
    await kernels.sumList.run(one, total, head);
  }
});

t.test('a replay follows the pointers that are stored by then', async (t) => {
  const [total, old] = [gpu.zeros(i32, 1), node(10)];
  const head = node(1, old);
  const graph = gpu.capture(() => kernels.sumList.launch(one, total, head));
  head.write([{ value: 1, next: node(20) }]);
  old.dispose();
  await graph.run();
  t.same(await contents(total), [21]);
});

t.test('a refused replay loses no link', async (t) => {
  const [total, target, gone] = [gpu.zeros(i32, 1), node(2), node(3)];
  const [head, other] = [node(1, target), node(1, gone)];
  const graph = gpu.capture(() => {
    head.fill();
    kernels.sumList.launch(one, total, other);
  });
  for (const buffer of [gone, target]) buffer.dispose();
  t.throws(() => graph.launch(), coded('DISPOSED'));
  t.throws(() => kernels.sumList.launch(one, total, head), coded('DISPOSED'));
});

t.test('a module lasts as long as the graph only if disposed of within the capture', async (t) => {
  const [inside, after, unused] = await Promise.all([1, 2, 3].map(() => gpu.compile(setOne)));
  const out = gpu.zeros(u32, 1);
  const [lasting, ended] = [inside, after].map((module) =>
    gpu.capture(() => {
      module.kernel('set').launch(one, out);
      inside.dispose();
      unused.dispose();
    }),
  );
  after.dispose();
  t.throws(() => ended.launch(), coded('DISPOSED', /graph uses a module/));
  await gpu.sync();
  nativeDriver().finishCleanup();
  await lasting.run();
  t.same(await contents(out), [1]);
});
