import { inspect } from 'node:util';
import t from 'tap';
import { bool, f16, f32, f64, hostArray, i64, u16, u32, u8 } from 'warpkit';
import { coded, commonKernels, one, openFor, Ray, ray } from './support.mjs';

const gpu = openFor(t);
const { add } = await commonKernels(gpu);
const contents = async (buffer) => [...(await buffer.read())];
const counting = (length) => Uint32Array.from({ length }, (_, i) => i);

t.test('read gives the matching typed array, or a host array', async (t) => {
  t.strictSame(await gpu.upload(new Int16Array([1, -2])).read(), new Int16Array([1, -2]));
  t.strictSame(await gpu.upload(i64, [1, -2n]).read(), new BigInt64Array([1n, -2n]));
  t.strictSame(await gpu.upload(f32, new Float64Array([0.5])).read(), new Float32Array([0.5]));
  t.same((await gpu.upload(f16, [0.1]).read()).toArray(), [0.0999755859375]);
  t.same((await gpu.upload(bool, [true, false]).read()).toArray(), [true, false]);
  t.same((await gpu.upload(hostArray(Ray, [ray(1), ray(2)])).read()).get(1), ray(2));
  t.same(await contents(gpu.zeros(u32, 3)), [0, 0, 0]);
});

t.test('read fills an array of the same type and length', async (t) => {
  const buffer = gpu.upload(counting(3));
  const into = new Uint32Array(5);
  t.same([...(await buffer.read(into.subarray(1, 4)))], [0, 1, 2]);
  t.same([...into], [0, 0, 1, 2, 0]);
  await t.rejects(buffer.read(into), coded('ARGUMENT', /3 elements.*has 5/));
  await t.rejects(buffer.read(new Float32Array(3)), coded('ARGUMENT', /u32.*f32/));
  await t.rejects(buffer.read([0, 0, 0]), coded('ARGUMENT'));
});

t.test('a refused write changes nothing', async (t) => {
  const rays = gpu.upload(Ray, [ray(1), ray(2)]);
  t.throws(
    () => rays.write([ray(5), { ...ray(6), origin: { x: 1, y: 2 } }]),
    coded('ARGUMENT', /\[1\]\.origin\.z/),
  );
  t.throws(() => rays.write([ray(5), ray(6)], 1), coded('ARGUMENT', /2 elements at offset 1/));
  t.throws(() => rays.write(new Float32Array(7)), coded('ARGUMENT', /Ray.*f32/));
  t.throws(() => rays.write([ray(5)], -1), coded('ARGUMENT', /offset/));
  t.throws(() => rays.write([ray(5)], { offset: 1 }), coded('ARGUMENT', /'offset'/));
  rays.write([ray(7)], 1);
  t.same(await contents(rays), [ray(1), ray(7)]);
});

t.test('fill takes any value of the layout', async (t) => {
  const cases = [
    [u8, 7],
    [u16, 0x1234],
    [f32, 1.5],
    [f64, Math.PI],
    [Ray, ray(3)],
  ];
  for (const [type, value] of cases) {
    const buffer = gpu.zeros(type, 39);
    const zero = (await contents(buffer))[0];
    buffer.subarray(1, 38).fill(value);
    t.same(await contents(buffer), [zero, ...Array(37).fill(value), zero], type.name);
    t.same(await contents(buffer.fill()), Array(39).fill(zero));
  }
  t.throws(() => gpu.alloc(u8, 1).fill(256), coded('ARGUMENT'));
});

t.test('copyFrom handles overlap, offsets and other devices', async (t) => {
  const buffer = gpu.upload(counting(6));
  buffer.copyFrom(buffer.subarray(0, 4), 2);
  t.same(await contents(buffer), [0, 1, 0, 1, 2, 3]);
  const other = openFor(t).zeros(u32, 7);
  add.launch({ threads: 6 }, buffer, 6, 1);
  other.copyFrom(buffer, 1);
  buffer.fill(9);
  t.same(await contents(other), [0, 1, 2, 1, 2, 3, 4]);
  t.throws(() => buffer.copyFrom(gpu.zeros(f32, 1)), coded('ARGUMENT', /f32 into a buffer of u32/));
  t.throws(() => buffer.copyFrom(other), coded('ARGUMENT', /do not fit/));
  t.throws(() => buffer.copyFrom(counting(1)), coded('ARGUMENT', /use write/));
});

t.test('subarray and as borrow the memory', async (t) => {
  const buffer = gpu.upload(counting(6));
  const middle = buffer.subarray(1, -1);
  const inner = middle.subarray(-2);
  middle.dispose();
  await add.run({ threads: 2 }, inner, 2, 10);
  t.same(await contents(buffer), [0, 1, 2, 13, 14, 5]);
  t.same(await contents(inner.as(u16)), [13, 0, 14, 0]);
  await t.rejects(middle.read(), coded('DISPOSED'));
  for (const range of [[2, 1], [0, 7], [0.5], [-7]])
    t.throws(() => buffer.subarray(...range), coded('ARGUMENT'));
  t.throws(() => buffer.as(Ray), coded('ARGUMENT', /multiple of 28/));
  t.throws(() => buffer.subarray(1, 3).as(f64), coded('ARGUMENT', /multiple of 8/));
  t.throws(() => buffer.ref(7), coded('ARGUMENT'));
  buffer.dispose();
  buffer.dispose();
  await t.rejects(inner.read(), coded('DISPOSED', /borrows/));
  t.throws(() => add.launch(one, inner, 1, 1), coded('DISPOSED', /Argument 1 \(values\)/));
});

t.test('an empty buffer works everywhere', async (t) => {
  for (const buffer of [gpu.alloc(u32, 0), gpu.upload(new Uint32Array()), gpu.pinned(u32, 0)]) {
    buffer.fill(1).write([]);
    buffer.copyFrom(buffer.subarray());
    await add.run(one, buffer, 0, 1);
    t.same(await contents(buffer), []);
    buffer.dispose();
  }
  t.equal(gpu.pinned(Ray, []).view.length, 0);
});

t.test('a buffer past 4 GiB is reached through windows', async (t) => {
  const plain = openFor(t, { checks: false });
  const kernels = await commonKernels(plain);
  const buffer = plain.alloc(u32, 2 ** 30 + 8);
  t.equal(buffer.byteLength, 2 ** 32 + 32);
  for (const at of [2, 2 ** 29 + 2, 2 ** 30 + 2]) buffer.write([at], at);
  await kernels.add.run(one, buffer.ref(2 ** 30 + 2), 1, 1);
  t.same(await contents(buffer.subarray(2 ** 30 + 2, 2 ** 30 + 3)), [2 ** 30 + 3]);
  t.same(await contents(buffer.subarray(2, 3)), [2]);
});

t.test('a bad length or type is refused', async (t) => {
  for (const length of [-1, 1.5, '3', NaN, undefined])
    t.throws(() => gpu.alloc(u8, length), coded('ARGUMENT', /length/));
  t.throws(() => gpu.alloc('f32', 1), coded('LAYOUT'));
  t.throws(() => gpu.upload([1, 2]), coded('ARGUMENT', /a type and values/));
  t.throws(() => gpu.upload(f32, 3), coded('ARGUMENT'));
  t.throws(() => gpu.alloc(Ray, 2 ** 52), coded('OUT_OF_MEMORY'));
});

t.test("another library's address is wrapped within its allocation", async (t) => {
  const theirs = openFor(t, {});
  const source = theirs.upload(counting(4));
  const wrapped = theirs.unsafeWrap(source.address + 4n, u32, 3);
  t.same(await contents(wrapped), [1, 2, 3]);
  wrapped.dispose();
  t.same(await contents(source), [0, 1, 2, 3], 'disposing frees nothing');
  t.throws(() => theirs.unsafeWrap(source.address, u32, 2 ** 38), coded('ARGUMENT', /follow it/));
  t.throws(() => theirs.unsafeWrap(4096n, u32, 1), coded('ARGUMENT', /no memory there/));
  t.throws(
    () => theirs.unsafeWrap(source.address + 1n, u32, 1),
    coded('ARGUMENT', /multiple of 4/),
  );
});

t.test('buffers and kernels print what they are', async (t) => {
  t.equal(inspect(gpu.alloc(Ray, 1000)), 'GpuBuffer<Ray>[1,000] (28,000 bytes of device memory)');
  t.match(
    inspect(add),
    /^Kernel add\(unsigned int\* values, unsigned int count, unsigned int amount\)/,
  );
});
