import { execFile } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { inflateSync } from 'node:zlib';
import t from 'tap';
import { render } from '../../dist/examples/renderer/render.js';
import { openFor } from '../runtime/support.mjs';

// On the emulator this runs with every check on. The size is no multiple of a tile.
const gpu = openFor(t, { timeout: 300_000 });
const size = { width: 36, height: 20, samples: 6 };
const plain = await render(gpu, size);

t.test('the picture shows the scene', async (t) => {
  const pixel = (x, y) => plain.pixels.subarray(3 * (y * size.width + x)).slice(0, 3);
  const [sky, matte] = [pixel(18, 0), pixel(7, 7)];
  t.ok(sky[2] > sky[0], 'the sky is blue');
  t.ok(matte[0] > 2 * matte[2], 'the left ball is red');
  t.ok(plain.pixels.every(Number.isFinite));
  t.same(gpu.liveBuffers(), []);
});

t.test('a stack that spills gives the same picture', async (t) => {
  const sharedRays = 50;
  const spilled = await render(gpu, { ...size, sharedRays });
  t.ok(spilled.deepestStack > sharedRays && plain.deepestStack < 2000);
  t.equal(spilled.rays, plain.rays);
  const worst = Math.max(...plain.pixels.map((value, i) => Math.abs(value - spilled.pixels[i])));
  t.ok(worst < 1e-5, `the largest difference is ${worst}`);
});

t.test('the program writes a PNG and reports what it did', async (t) => {
  const main = fileURLToPath(new URL('../../dist/examples/renderer/main.js', import.meta.url));
  const out = join(t.testdir(), 'picture.png');
  const args = [main, '--out', out, '--width', '32', '--samples', '1'];
  const { stdout } = await promisify(execFile)(process.execPath, args);
  t.match(stdout, /Device: [^]*array\(Ray, 2000\)[^]*100%[^]*rays per second/);
  const png = readFileSync(out);
  t.same(
    [png.toString('latin1', 1, 4), png.readUInt32BE(16), png.readUInt32BE(20)],
    ['PNG', 32, 18],
  );
  t.equal(inflateSync(png.subarray(41, 41 + png.readUInt32BE(33))).length, 18 * (1 + 3 * 32));
  t.equal(png.readUInt32BE(png.length - 4), 0xae426082, "the end chunk's checksum");
});
