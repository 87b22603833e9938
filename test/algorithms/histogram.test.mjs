import t from 'tap';
import { f32, i32, i64, u32, u64, u8 } from 'warpkit';
import { histogram } from 'warpkit/algorithms';
import { holds, lengths, openFor, Ray, several, valuesOf } from './support.mjs';

const gpu = openFor(t);

function counted(bins, indices) {
  const counts = new BigUint64Array(bins);
  for (const index of indices) if (index >= 0 && index < bins) counts[Math.floor(index)]++;
  return counts;
}

t.test('counts every length', async (t) => {
  for (const length of lengths) {
    const values = valuesOf(u32, length + 1);
    const counts = await histogram(gpu.upload(u32, values).subarray(1), {
      bins: 16,
      bin: 'x % 16',
    });
    t.equal(counts.type, u64);
    await holds(
      t,
      counts,
      counted(
        16,
        values.slice(1).map((x) => x % 16),
      ),
      `${length}`,
    );
  }
});

t.test('few bins, and more than shared memory holds', async (t) => {
  const values = valuesOf(i32, several, { min: -1000, max: 120_000 });
  const buffer = gpu.upload(i32, values);
  for (const bins of [1, 1000, 20_000, 100_000]) {
    await holds(t, histogram(buffer, { bins }), counted(bins, values), `${bins} bins`);
  }
});

t.test('a bin out of range is skipped, not converted into range', async (t) => {
  const floats = gpu.upload(f32, [-0.5, -0, 0.9, 1.5, 2, NaN, Infinity, -Infinity, 2 ** 32]);
  await holds(t, histogram(floats, { bins: 2 }), [2n, 1n]);
  await holds(t, histogram(gpu.upload(i64, [2n ** 32n, -1n, 1n]), { bins: 2 }), [0n, 1n]);
});

t.test('out is overwritten, not added to', async (t) => {
  const bytes = valuesOf(u8, 5 * several);
  const out = gpu.alloc(u64, 256).fill(5n);
  t.equal(await histogram(gpu.upload(u8, bytes), { bins: 256, out }), out);
  await holds(t, out, counted(256, bytes));
});

t.test('structs, with args', async (t) => {
  const rays = valuesOf(Ray, several, { min: 0, max: 2 });
  const options = { bins: 6, bin: 'x.origin.y * scale', args: { scale: [f32, 4] } };
  await holds(
    t,
    histogram(gpu.upload(Ray, rays), options),
    counted(
      6,
      rays.map(({ origin }) => origin.y * 4),
    ),
  );
});
