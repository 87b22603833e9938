import { deepStrictEqual } from 'node:assert';
import fc from 'fast-check';
import t from 'tap';
import { array, bool, f16, hostArray, struct, u64 } from 'warpkit';
import { arrayOn, containsPointers } from '../../dist/lib/layout/index.js';
import { anyLayout, anyValue, Node, ray, Ray } from './fixtures/layouts.mjs';

const refused = (message) => ({ code: 'ARGUMENT', message });

t.test('structs split into one typed array for each field', async (t) => {
  const length = 5000;
  const { origin, bounces } = hostArray(
    Ray,
    Array.from({ length }, (_, i) => ray(i)),
  ).toColumns();
  deepStrictEqual(
    origin.y,
    Float32Array.from({ length }, (_, i) => i + 0.5),
  );
  t.strictSame(bounces.subarray(-2), Int32Array.of(4998, 4999));
  const Mixed = struct('Mixed', { on: bool, h: f16, ids: array(u64, 2) });
  t.strictSame(hostArray(Mixed, [{ on: true, h: 0.5, ids: [1n, 2n ** 63n] }]).toColumns(), {
    on: Uint8Array.of(1),
    h: Float32Array.of(0.5),
    ids: BigUint64Array.of(1n, 2n ** 63n),
  });
});

t.test('some fields can be moved, and a vector can be one packed column', async (t) => {
  const rays = hostArray(Ray, [ray(0), ray(1)]);
  const columns = {
    origin: Float32Array.of(1, 2, 3, 4, 5, 6),
    direction: { y: Float32Array.of(7, 8) },
  };
  rays.setColumns(columns);
  t.same(rays.get(1), {
    origin: { x: 4, y: 5, z: 6 },
    direction: { x: 0, y: 8, z: 1 },
    bounces: 1,
  });
  const into = { direction: new Float32Array(6) };
  t.equal(rays.toColumns(into), into);
  t.same([...into.direction], [0, 7, 1, 0, 8, 1]);
});

t.test('random structs survive the trip through columns, at any alignment', async (t) => {
  const cases = anyLayout.struct
    .filter((type) => type.size < 2048 && !containsPointers(type))
    .chain((type) => fc.tuple(fc.constant(type), fc.array(anyValue(type)), fc.nat(4)));
  const survives = fc.property(cases, ([type, values, shift]) => {
    const back = arrayOn(type, new Uint8Array(values.length * type.size + shift).subarray(shift));
    back.setColumns(hostArray(type, values).toColumns());
    deepStrictEqual(back.toArray(), values);
  });
  t.doesNotThrow(() => fc.assert(survives, { seed: 2, numRuns: 150 }));
});

t.test('a wrong column is refused with nothing written', async (t) => {
  const rays = hostArray(Ray, 2);
  const bounces = Int32Array.of(1, 2);
  const cases = [
    [{ bounces, origin: { x: new Float64Array(2) } }, /origin\.x must be a Float32Array/],
    [{ bounces, origin: new Float32Array(2) }, /6 items \(3 for each Ray\), but has 2/],
    [{ bounces, orign: {} }, /'orign' is not a field/],
    [{ bounces: [1, 2] }, /must be an? Int32Array/],
    [{ bounces: new Int32Array(rays.bytes.buffer, 0, 2) }, /overlap/],
    [new Float32Array(14), /mixes types/],
  ];
  for (const [columns, message] of cases)
    t.throws(() => rays.setColumns(columns), refused(message));
  t.ok(rays.bytes.every((byte) => byte === 0));
  t.throws(
    () => hostArray(Node, 1).setColumns({ next: BigUint64Array.of(8n) }),
    refused(/pointers/),
  );
});
