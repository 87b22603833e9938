import { deepStrictEqual } from 'node:assert';
import t from 'tap';
import { hostArray } from 'warpkit';
import { dot } from '../../dist/examples/01-dot-product.js';
import { estimatePi } from '../../dist/examples/02-monte-carlo-pi.js';
import { histograms } from '../../dist/examples/03-block-histograms.js';
import { transpose } from '../../dist/examples/04-transpose.js';
import { liveRays, Ray } from '../../dist/examples/05-compact-rays.js';
import { castRays, randomSpheres, screenRays } from '../../dist/examples/06-pointer-bvh.js';
import { findPairs } from '../../dist/examples/07-cell-list.js';
import { randomFloats } from '../../dist/examples/tutorial.js';
import { openFor, range } from '../kernels/fixtures/device.mjs';

const gpu = openFor(t);

t.test('the dot product', async (t) => {
  for (const length of [0, 1, 50_001]) {
    const [a, b] = [randomFloats(length, 1), randomFloats(length, 2)];
    const expected = a.reduce((sum, x, i) => sum + x * b[i], 0);
    t.ok(Math.abs((await dot(gpu, a, b)) - expected) <= expected * 1e-12, `of ${length}`);
  }
});

function philox(counter, seed) {
  const low = (n) => n & 0xffffffffn;
  let [a, b, c, d] = counter;
  for (let round = 0n; round < 10n; round++) {
    const [p, q] = [a * 0xd2511f53n, c * 0xcd9e8d57n];
    const [k, l] = [low(seed + round * 0x9e3779b9n), low((seed >> 32n) + round * 0xbb67ae85n)];
    [a, b, c, d] = [(q >> 32n) ^ b ^ k, low(q), (p >> 32n) ^ d ^ l, low(p)];
  }
  return [a, b, c, d];
}

t.test('Monte Carlo counts the very hits that the CPU does', async (t) => {
  const size = { grid: 3, block: 50, throws: 40, seed: 0x1234_5678_9abcn };
  let hits = 0;
  for (let thread = 0n; thread < 150n; thread++) {
    for (let group = 0n; group < 20n; group++) {
      const [a, b, c, d] = philox([group, 0n, thread, 0n], size.seed).map(
        (word) => (word >> 1n) ** 2n,
      );
      hits += Number(a + b < 1n << 62n) + Number(c + d < 1n << 62n);
    }
  }
  t.equal(await estimatePi(gpu, size), (4 * hits) / 6000);
  const pastSixteenBits = await estimatePi(gpu, { ...size, grid: 1, block: 64, throws: 2000 });
  t.ok(Math.abs(pastSixteenBits - Math.PI) < 0.02);
  await t.rejects(estimatePi(gpu, { ...size, throws: 65_536 }), { code: 'ARGUMENT' });
});

t.test('each block gives its own histogram', async (t) => {
  const samples = randomFloats(3 * 1001).map((x) => x * 1.2 - 0.1);
  for (const bins of [1, 7, 20_000]) {
    const expected = range(3, () => new Uint32Array(bins));
    samples.forEach(
      (x, i) => x >= 0 && x < 1 && expected[Math.floor(i / 1001)][Math.floor(x * bins)]++,
    );
    const got = await histograms(gpu, samples, 3, bins);
    t.doesNotThrow(() => deepStrictEqual(got, expected), `${bins} bins`);
  }
});

t.test('both tiles transpose, and only the packed one has bank conflicts', async (t) => {
  const [rows, cols] = [45, 70];
  const matrix = randomFloats(rows * cols);
  const expected = matrix.map((_, i) => matrix[(i % rows) * cols + Math.floor(i / rows)]);
  // A column read of n items in one bank takes n - 1 extra passes: 32 rows, then 13.
  for (const [layout, bankConflicts] of [
    ['Packed', cols * (31 + 12)],
    ['Padded', 0],
  ]) {
    const { result, cost } = await transpose(gpu, matrix, cols, layout);
    t.doesNotThrow(() => deepStrictEqual(result, expected), layout);
    if (gpu.kind === 'emulator') t.same(cost, { bankConflicts });
    else t.ok(cost.milliseconds > 0);
  }
});

t.test('live rays are kept in order', async (t) => {
  for (const [length, share] of [
    [0, 1],
    [300, 0],
    [512, 1],
    [3001, 0.5],
  ]) {
    const rays = hostArray(Ray, length);
    const bounces = Int32Array.from(randomFloats(length, 2), (x, i) => (x < share ? i + 1 : 0));
    rays.setColumns({ origin: randomFloats(3 * length), bounces });
    const live = (await liveRays(gpu, rays)).toArray();
    t.doesNotThrow(
      () =>
        deepStrictEqual(
          live,
          rays.toArray().filter((ray) => ray.bounces > 0),
        ),
      `of ${length}`,
    );
  }
});

function firstHit(spheres, { direction }) {
  const length = Math.hypot(direction.x, direction.y, direction.z);
  let [nearest, hit] = [Infinity, -1];
  for (const { center, radius, id } of spheres) {
    const along =
      (center.x * direction.x + center.y * direction.y + center.z * direction.z) / length;
    const distance =
      along - Math.sqrt(radius ** 2 - Math.hypot(center.x, center.y, center.z) ** 2 + along ** 2);
    if (distance > 0 && distance < nearest) [nearest, hit] = [distance, id];
  }
  return hit;
}

for (const memory of ['pinned', 'managed']) {
  const allowed =
    memory === 'pinned' || gpu.kind === 'emulator' || process.env.WARPKIT_TEST_MANAGED === '1';
  const skip = !allowed && 'managed memory on a GPU needs WARPKIT_TEST_MANAGED=1';
  t.test(`a tree in ${memory} memory finds what trying every sphere does`, { skip }, async (t) => {
    const rays = screenRays(25, 21);
    for (const count of [0, 1, 201]) {
      const spheres = randomSpheres(count);
      const expected = rays.map((ray) => firstHit(spheres, ray));
      t.same([...(await castRays(gpu, spheres, rays, memory))], expected);
      if (count > 1) t.ok(new Set(expected).size > 50, 'the rays hit many spheres');
    }
  });
}

for (const dimensions of [2, 3]) {
  t.test(`a cell list finds the pairs that trying them all does, in ${dimensions}D`, async (t) => {
    for (const [count, radius] of [
      [1, 0.5],
      [40, 2],
      [400, 0.125],
    ]) {
      // On a grid this coarse, distances are exact in floats, so no pair is in doubt.
      const coordinates = randomFloats(count * dimensions).map((x) => Math.floor(x * 512) / 512);
      const squared = (i, j) =>
        range(
          dimensions,
          (k) => (coordinates[i * dimensions + k] - coordinates[j * dimensions + k]) ** 2,
        ).reduce((a, b) => a + b);
      const expected = range(count * count).filter((key) => {
        const [i, j] = [Math.floor(key / count), key % count];
        return i < j && squared(i, j) < radius ** 2;
      });
      for (const [name, { pairs }] of Object.entries(
        await findPairs(gpu, coordinates, dimensions, radius),
      )) {
        const keys = range(pairs.length / 2, (p) => {
          const [i, j] = pairs.subarray(2 * p, 2 * p + 2).sort();
          return i * count + j;
        });
        t.doesNotThrow(
          () =>
            deepStrictEqual(
              keys.sort((a, b) => a - b),
              expected,
            ),
          `${name}, ${count} points`,
        );
      }
    }
  });
}
