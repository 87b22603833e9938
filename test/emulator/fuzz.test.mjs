// Seeded. WARPKIT_FUZZ_SEED and WARPKIT_FUZZ_ROUNDS make a longer search.
import t from 'tap';
import { WarpkitError, u32 } from 'warpkit';
import { openEmulator as openBackend } from '../../dist/lib/emulator/backend.js';
import { lowerPtx } from '../../dist/lib/emulator/lower/index.js';
import { Device } from '../../dist/lib/runtime/device.js';
import { kernelFile, openEmulator, range } from './support.mjs';

const rounds = Number(process.env.WARPKIT_FUZZ_ROUNDS ?? 300);
let state = Number(process.env.WARPKIT_FUZZ_SEED ?? 1);

function below(limit) {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return Math.floor((state / 2 ** 32) * limit);
}

const pick = (items) => items[below(items.length)];

const compiler = openEmulator(t);
const modules = [];
for (const file of ['control.cu', 'memory.cu', 'warps.cu']) {
  modules.push(await compiler.compileFile(kernelFile(file)));
}

const oddTokens = [
  ...'{}[]()<>,;:|!-@_"',
  '0',
  '-1',
  '4294967296',
  '1e400',
  '.v4',
  '.b128',
  '.pred',
];

/** Most changes keep the text well formed, so that they reach the lowering. */
function mutatedPtx(ptx) {
  const tokens = ptx.replace(/\/\/.*|\.section[^]*/g, '').match(/[%$.]?\w+|\s+|./g);
  for (let changes = 1 + below(2); changes > 0; changes--) {
    const at = below(tokens.length);
    const alike = () => pick(tokens.filter((token) => token[0] === tokens[at][0]));
    const change = below(10);
    if (change < 6) tokens[at] = alike();
    else if (change < 8) tokens[at] = pick(oddTokens);
    else if (change < 9) tokens[at] = pick(tokens);
    else tokens.splice(at, below(4) ? 1 : tokens.length);
  }
  return tokens.join('');
}

function mutatedImage(image) {
  const words = new Uint32Array(image.slice().buffer);
  for (let changes = 1 + below(4); changes > 0; changes--) {
    // The first two words are the magic number and the length, which the driver has to trust.
    const at = 2 + below(words.length - 2);
    words[at] = pick([
      0,
      1,
      words[at] + 1,
      words[at] + 64,
      words[at] ^ (2 ** below(32)),
      pick(words),
      -1,
    ]);
  }
  return new Uint8Array(words.buffer);
}

/** Loads `bytes` in place of the module's own image, and runs its kernels. Gives how many ran. */
async function runAs(file, bytes, checks) {
  const backend = openBackend({ checks, timeout: 5 });
  const prepare = async (module) =>
    Object.defineProperty(await backend.prepare(module), 'bytes', { value: bytes });
  const gpu = new Device({ ...backend, prepare });
  const tolerate = (error) => {
    if (!(error instanceof WarpkitError)) throw error;
  };
  let ran = 0;
  try {
    const module = await gpu.load(file.ptx);
    for (const [, name] of file.ptx.matchAll(/\.entry (\w+Pj)\(/g)) {
      const kernel = module.kernel(name);
      await kernel.run({ grid: 2, block: 40 }, gpu.zeros(u32, 256)).catch(tolerate);
      ran++;
    }
  } catch (error) {
    tolerate(error);
  } finally {
    gpu.close();
  }
  return ran;
}

t.test('damaged PTX is lowered, or refused as COMPILE', async (t) => {
  let [lowered, ran] = [0, 0];
  for (const round of range(rounds)) {
    const module = pick(modules);
    let image;
    try {
      image = lowerPtx(mutatedPtx(module.ptx)).image;
    } catch (error) {
      if (error.code !== 'COMPILE') throw error;
      continue;
    }
    lowered++;
    if (round % 4 === 0) ran += await runAs(module, image, round % 8 === 0);
  }
  t.ok(lowered > rounds / 10 && lowered < rounds, `${lowered} of ${rounds} were lowered`);
  t.ok(ran > 0, `${ran} kernels ran`);
});

t.test('a damaged image is refused, or runs without harm', async (t) => {
  const images = modules.map(({ ptx }) => lowerPtx(ptx).image);
  let loaded = 0;
  for (const round of range(rounds)) {
    const index = below(modules.length);
    if (await runAs(modules[index], mutatedImage(images[index]), round % 2 === 0)) loaded++;
  }
  t.ok(loaded > rounds / 20 && loaded < rounds, `${loaded} of ${rounds} loaded`);
});
