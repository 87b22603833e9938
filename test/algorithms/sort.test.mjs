import t from 'tap';
import { array, f16, f32, f64, i16, i32, i64, i8, struct, u32, u8 } from 'warpkit';
import { sort } from 'warpkit/algorithms';
import { tuning } from '../../dist/lib/algorithms/shapes.js';
import { holds, lengths, openFor, Ray, several, valuesOf } from './support.mjs';

const gpu = openFor(t);
const by =
  (key, sign = 1) =>
  (a, b) =>
    sign * (key(a) < key(b) ? -1 : key(a) > key(b) ? 1 : 0);
const ascending = by((x) => x);

t.test('sorts every length, and leaves its input alone', async (t) => {
  for (const length of lengths) {
    const values = valuesOf(u32, length + 1);
    const all = gpu.upload(u32, values);
    await holds(t, sort(all.subarray(1)), values.slice(1).sort(ascending), `${length}`);
    await holds(t, all, values);
  }
});

t.test('keys that are all alike, mostly alike or already in order', async (t) => {
  const random = valuesOf(u32, several);
  for (const shape of [
    () => 7,
    (x) => x % 300,
    (x) => (x % 5 ? 2 ** 32 - 1 : x),
    (_, i) => i << 3,
  ]) {
    const values = random.map(shape);
    await holds(t, sort(gpu.upload(u32, values)), values.toSorted(ascending));
  }
});

t.test('integers of each width, either way', async (t) => {
  for (const [type, descending] of [
    [i8, false],
    [i16, true],
    [i64, false],
  ]) {
    const values = valuesOf(type, several);
    const expected = values.toSorted(by((x) => x, descending ? -1 : 1));
    await holds(t, sort(gpu.upload(type, values), { descending }), expected, type.name);
  }
});

t.test('floats sort as typed arrays do, and keep their bits', async (t) => {
  const special = [NaN, Infinity, 0, -0, -Infinity, 1e-40, -1e-40];
  const floats = Float32Array.from([...special, ...valuesOf(f32, several, { min: -9, max: 9 })]);
  const negativeNan = 0xffc00123;
  new Uint32Array(floats.buffer)[20] = negativeNan;
  const sorted = await (await sort(gpu.upload(floats))).read();
  t.ok(floats.toSorted().every((x, i) => Object.is(x, sorted[i])));
  t.equal(new Uint32Array(sorted.buffer).at(-1), negativeNan);
  await holds(t, sort(gpu.upload(f64, [1, NaN, -Infinity, 5]), { descending: true }), [
    NaN,
    5,
    1,
    -Infinity,
  ]);
  await holds(t, sort(gpu.upload(f16, [1.5, NaN, -2, 0.25])), [-2, 0.25, 1.5, NaN]);
});

t.test('structs by a key, stably, either way', async (t) => {
  const rays = valuesOf(Ray, several, { min: -200, max: 200 });
  const buffer = gpu.upload(Ray, rays);
  for (const descending of [false, true]) {
    const expected = rays.toSorted(by((x) => x.bounces, descending ? -1 : 1));
    await holds(t, sort(buffer, { key: 'x.bounces', descending }), expected);
  }
});

t.test('as keys, both zeros are equal, and so are all NaNs', async (t) => {
  const Entry = struct('Entry', { key: f32, id: i32 });
  const entries = gpu.upload(
    Entry,
    [NaN, 0, -0, NaN, 0, -1].map((key, id) => ({ key, id })),
  );
  entries.as(u32).write([0xffc00001]);
  const sorted = await (await sort(entries, { key: 'x.key' })).read();
  t.same(
    [...sorted].map(({ id }) => id),
    [5, 1, 2, 4, 0, 3],
  );
});

t.test('small items travel with keys of any width', async (t) => {
  const bytes = valuesOf(u8, several + 3);
  const out = gpu.alloc(u8, several + 1).subarray(1);
  const options = { key: 'x > pivot', args: { pivot: [u8, 99] }, out };
  await sort(gpu.upload(u8, bytes).subarray(3), options);
  await holds(t, out, bytes.slice(3).sort(by((x) => x > 99)));
  const words = valuesOf(i32, several);
  const expected = words.toSorted(by((x) => (x % 1000) / 7));
  await holds(t, sort(gpu.upload(i32, words), { key: 'x % 1000 / 7.0' }), expected);
});

t.test('large arrays by a key', async (t) => {
  const rows = valuesOf(array(i32, 500), 90);
  await holds(
    t,
    sort(gpu.upload(array(i32, 500), rows), { key: 'x[7]' }),
    rows.toSorted(by((x) => x[7])),
  );
});

async function sortsKeysAndPairs(t) {
  const values = valuesOf(u32, 2 * several);
  const buffer = gpu.upload(u32, values);
  await holds(t, sort(buffer), values.toSorted(ascending));
  const key = '(unsigned char)x';
  await holds(t, sort(buffer, { key }), values.toSorted(by((x) => x % 256)));
}

t.test('it is right where atomics do not serve lanes in order', async (t) => {
  tuning.defines = { WK_SCRAMBLE: 1 };
  t.teardown(() => (tuning.defines = {}));
  await sortsKeysAndPairs(t);
});

t.test('a pass can take several launches, as it does past 2^30 keys', async (t) => {
  const { mostKeysPerLaunch } = tuning.sort;
  tuning.sort.mostKeysPerLaunch = Math.floor(several / 1.2);
  t.teardown(() => Object.assign(tuning.sort, { mostKeysPerLaunch }));
  await sortsKeysAndPairs(t);
});
