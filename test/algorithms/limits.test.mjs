import t from 'tap';
import { u32 } from 'warpkit';
import { compact, histogram, reduce, scan, sort } from 'warpkit/algorithms';
import {
  Affine,
  affines,
  compose,
  composed,
  holds,
  openFor,
  refuses,
  scanned,
  valuesOf,
} from './support.mjs';

const emulator = (t, limits) => openFor(t, { device: 'emulator', limits });

async function runsAll(t, limits, length) {
  const gpu = emulator(t, limits);
  const maps = affines(length);
  const words = valuesOf(u32, length);
  const [structs, numbers] = [gpu.upload(Affine, maps), gpu.upload(u32, words)];
  const expected = scanned(maps, composed, compose.identity);
  t.same(await reduce(structs, { op: compose }), expected.at(-1));
  await holds(t, scan(structs, { op: compose }), expected);
  await holds(
    t,
    compact(numbers, { keep: 'x & 1' }),
    words.filter((x) => x & 1),
  );
  await holds(t, sort(numbers), Uint32Array.from(words).sort());
  const odd = BigInt(words.filter((x) => x & 1).length);
  await holds(t, histogram(numbers, { bins: 2, bin: 'x & 1' }), [BigInt(length) - odd, odd]);
}

t.test('the shapes of a large GPU are clean under the checks', (t) =>
  runsAll(t, { multiprocessors: 132 }, 40_000),
);

t.test('small blocks and little shared memory', (t) =>
  runsAll(t, { multiprocessors: 20, maxThreadsPerBlock: 100, maxSharedBytesPerBlock: 4608 }, 5000),
);

t.test('a device too small to sort on says so', async (t) => {
  const gpu = emulator(t, { maxSharedBytesPerBlock: 1024 });
  await refuses(t, sort(gpu.zeros(u32, 9)), 'SHARED_MEMORY', /1,024/);
});
