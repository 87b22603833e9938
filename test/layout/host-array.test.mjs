import { deepStrictEqual } from 'node:assert';
import { inspect, isDeepStrictEqual } from 'node:util';
import { runInNewContext } from 'node:vm';
import t from 'tap';
import { array, bool, f16, f32, hostArray, i32, struct, u8 } from 'warpkit';
import { arrayOn, hostMemoryOf } from '../../dist/lib/layout/index.js';
import { ray, Ray } from './fixtures/layouts.mjs';

const refused = (message) => ({ code: 'ARGUMENT', message });
const threeRays = () => hostArray(Ray, [0, 1, 2].map(ray));

t.test('get copies, and at writes through', async (t) => {
  const rays = threeRays();
  rays.get(1).origin.x = 99;
  t.equal(rays.get(1).origin.x, 1);
  const live = rays.at(1);
  live.origin.x = 7;
  live.direction = { x: 1, y: 2, z: 3 };
  t.same([...new Float32Array(rays.bytes.buffer, 28, 6)], [7, 1.5, -2, 1, 2, 3]);
  rays.set(1, ray(5));
  t.equal(live.bounces, 5);
  t.equal(rays.at(-1).bounces, 2);
});

t.test('a live element behaves as a plain object does', async (t) => {
  const live = threeRays().at(2);
  t.same(JSON.parse(JSON.stringify(live)), ray(2));
  t.same({ ...live.origin }, ray(2).origin);
  deepStrictEqual(live, ray(2));
  t.equal(inspect(live), inspect(ray(2)));
  t.throws(() => (live.origin.w = 1), refused(/Cannot set 'w': \[2\]\.origin/));
  t.throws(() => (live.bounces = 0.5), refused(/^\[2\]\.bounces must be an integer/));
  t.throws(() => delete live.bounces, refused(/Cannot delete/));
});

t.test('a live array field has the methods of an array, and a fixed length', async (t) => {
  const rows = hostArray(struct('Row', { items: array(i32, 3) }), [{ items: [3, 1, 2] }]);
  const { items } = rows.at(0);
  items.sort();
  items[0] = 9;
  t.same(rows.get(0).items, [9, 2, 3]);
  t.same(
    items.map((item) => item * 2),
    [18, 4, 6],
  );
  t.throws(() => items.push(1), refused(/array\(i32, 3\)/));
});

t.test('a refused write changes nothing', async (t) => {
  const rays = threeRays();
  const before = rays.bytes.slice();
  t.throws(() => rays.set(1, { ...ray(9), bounces: 2 ** 31 }), refused(/^\[1\]\.bounces/));
  t.throws(() => (rays.at(0).origin = { x: 5, y: 5 }), refused(/^\[0\]\.origin\.z is missing/));
  t.same(rays.bytes, before);
});

t.test('a value made of the element it replaces is read before it is overwritten', async (t) => {
  const rays = threeRays();
  const { origin, direction } = rays.at(1);
  rays.set(1, { origin: direction, direction: origin, bounces: 0 });
  t.same(rays.get(1), { origin: ray(1).direction, direction: ray(1).origin, bounces: 0 });
});

t.test('a subarray shares its memory and has its own bounds', async (t) => {
  const rays = threeRays();
  const tail = rays.subarray(1);
  tail.set(0, ray(8));
  t.same(
    [...rays].map(({ bounces }) => bounces),
    [0, 8, 2],
  );
  t.same([tail.length, tail.bytes.length, rays.subarray(-1).length], [2, 56, 1]);
  t.equal(rays.subarray(2, 1).length, 0);
  for (const index of [2, -1, 0.5, NaN, '0']) t.throws(() => tail.get(index), refused(/not in a/));
  t.throws(() => rays.subarray(0.5), refused(/integers/));
});

t.test('a host array is made from a length or from any values', async (t) => {
  t.same(hostArray(bool, 2).toArray(), [false, false]);
  t.same(hostArray(u8, new Set([1, 2])).toArray(), [1, 2]);
  const original = threeRays();
  const copy = hostArray(Ray, original);
  original.set(0, ray(5));
  t.same(copy.get(0), ray(0));
  for (const bad of [-1, 1.5, '3', undefined, ray(0)]) {
    t.throws(() => hostArray(Ray, bad), { code: 'ARGUMENT' });
  }
  t.throws(() => hostArray(Ray, 2 ** 50), { code: 'OUT_OF_MEMORY' });
});

t.test('deep equality and JSON see the elements', async (t) => {
  t.ok(isDeepStrictEqual(threeRays(), threeRays()));
  t.notOk(isDeepStrictEqual(threeRays(), hostArray(Ray, 3)));
  t.equal(JSON.stringify(hostArray(i32, [1, 2])), '[1,2]');
});

t.test('a detached host array throws, and so does what was taken from it', async (t) => {
  const rays = threeRays();
  const [live, tail, bytes] = [rays.at(0).origin, rays.subarray(1), rays.bytes];
  structuredClone(bytes.buffer, { transfer: [bytes.buffer] });
  const uses = [
    () => rays.get(0),
    () => rays.set(0, ray(0)),
    () => rays.at(0),
    () => rays.bytes,
    () => [...rays],
    () => tail.toArray(),
    () => live.x,
    () => (live.x = 1),
    () => hostMemoryOf(bytes),
  ];
  for (const use of uses) t.throws(use, { code: 'DISPOSED' });
  t.equal(inspect(rays), 'HostArray<Ray>(3) [ detached ]');
});

t.test('a long host array prints its first elements', async (t) => {
  const printed = inspect(hostArray(f16, 1_000_000), { maxArrayLength: 2 });
  t.equal(printed, 'HostArray<f16>(1000000) [ 0, 0, ... 999998 more items ]');
});

t.test('typed arrays of any realm or backing give just their own elements', async (t) => {
  const foreign = runInNewContext('Float32Array.of(1, 2, 3).subarray(1)');
  t.match(hostMemoryOf(foreign), { type: f32, length: 2, bytes: { byteOffset: 4, length: 8 } });
  t.same([...hostMemoryOf(Buffer.from('ab')).bytes], [97, 98]);
  t.equal(hostMemoryOf(new Int32Array(new SharedArrayBuffer(8))).type, i32);
  for (const other of [
    [1],
    new DataView(new ArrayBuffer(4)),
    { [Symbol.toStringTag]: 'Int8Array' },
  ]) {
    t.equal(hostMemoryOf(other), undefined);
  }
  t.type(arrayOn(f32, new Uint8Array(8)), Float32Array);
  t.equal(arrayOn(f16, Uint8Array.of(0, 0x3c)).get(0), 1);
});
