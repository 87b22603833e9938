import t from 'tap';
import { array, bool, f32, f64, i32, struct, u16, u32, u64, u8 } from 'warpkit';
import { scan } from 'warpkit/algorithms';
import {
  add,
  Affine,
  affines,
  compose,
  composed,
  holds,
  lengths,
  openFor,
  scanned,
  several,
  valuesOf,
} from './support.mjs';

const gpu = openFor(t);

t.test('sums every length, inclusively and exclusively', async (t) => {
  for (const length of lengths) {
    const values = valuesOf(u32, length);
    const buffer = gpu.upload(u32, values);
    for (const exclusive of [false, true]) {
      await holds(t, scan(buffer, { exclusive }), scanned(values, add, 0, exclusive), `${length}`);
    }
  }
});

t.test('reads and writes only its windows, however they are aligned', async (t) => {
  const values = valuesOf(u8, 3 * several);
  const all = gpu.upload(u8, values);
  for (const [from, to, length] of [
    [1, 1, 2 * several],
    [3, 16, 2 * several],
    [16, 7, 900],
    [5, 5, 4],
  ]) {
    const room = gpu.alloc(u8, length + 32).fill(9);
    const out = room.subarray(to, to + length);
    t.equal(await scan(all.subarray(from, from + length), { out }), out);
    const sums = scanned(values.slice(from, from + length), (a, b) => (a + b) % 256, 0);
    await holds(t, room, [...Array(to).fill(9), ...sums, ...Array(32 - to).fill(9)]);
  }
});

t.test('pinned memory, in and out', async (t) => {
  const values = valuesOf(u32, several);
  const out = await scan(gpu.pinned(u32, values), { out: gpu.pinned(u32, several) });
  t.same([...out.view], scanned(values, add, 0));
});

t.test('an operator need not commute', async (t) => {
  const values = affines(lengths.at(-1));
  const buffer = gpu.upload(Affine, values).subarray(1);
  const expected = scanned(values.slice(1), composed, compose.identity, true);
  await holds(t, scan(buffer, { op: compose, exclusive: true }), expected);
});

t.test('an exclusive min starts at infinity', async (t) => {
  const running = scan(gpu.upload(f32, [3, NaN, 1, 2]), { op: 'min', exclusive: true });
  await holds(t, running, [Infinity, 3, 3, 1]);
});

t.test('64-bit sums', async (t) => {
  const values = valuesOf(u64, several);
  await holds(
    t,
    scan(gpu.upload(u64, values)),
    scanned(values, (a, b) => BigInt.asUintN(64, a + b), 0n),
  );
});

t.test('a segmented sum, on a struct with padding', async (t) => {
  const Item = struct('Item', { starts: bool, value: f64 });
  const values = Array.from({ length: several }, (_, i) => ({
    starts: i % 777 === 5,
    value: i % 9,
  }));
  const op = {
    combine: 'b.starts ? b : Item{a.starts, a.value + b.value}',
    identity: { starts: false, value: 0 },
  };
  const join = (a, b) => (b.starts ? b : { starts: a.starts, value: a.value + b.value });
  await holds(t, scan(gpu.upload(Item, values), { op }), scanned(values, join, op.identity));
});

t.test('arrays, of an odd size and too large for shared memory', async (t) => {
  for (const type of [array(u16, 3), array(i32, 40)]) {
    const values = valuesOf(type, 700, { min: 0, max: 50 });
    const expected = scanned(
      values,
      (a, b) => a.map((x, i) => x + b[i]),
      Array(type.length).fill(0),
    );
    const buffer = gpu.upload(type, values);
    await holds(t, scan(buffer), expected, type.name);
    const shifted = [Array(type.length).fill(0), ...expected.slice(0, -1)];
    await holds(t, scan(buffer, { exclusive: true }), shifted, `${type.name}, exclusively`);
  }
});
