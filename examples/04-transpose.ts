// One template kernel, two layouts: a tile's pitch decides whether its columns have bank conflicts.
import { f32, shared, tile, type Device } from 'warpkit';
import { kernelFile, randomFloats, runAsScript } from './tutorial.js';

const SIDE = 32;
// With a pitch of 32 a whole column lies in one bank. The default pitch, 33, spreads it over all 32.
const Packed = shared('Packed', { tile: tile(f32, SIDE, SIDE, { pitch: SIDE }) });
const Padded = shared('Padded', { tile: tile(f32, SIDE, SIDE) });

export interface Transposed {
  readonly result: Float32Array;
  /** A GPU tells how long it took; the emulator tells why. */
  readonly cost: { readonly milliseconds: number } | { readonly bankConflicts: number };
}

export async function transpose(
  gpu: Device,
  matrix: Float32Array,
  cols: number,
  layout: 'Packed' | 'Padded',
): Promise<Transposed> {
  const module = await gpu.compileFile(kernelFile('04-transpose.cu'), {
    types: [Packed, Padded],
    kernels: ['transpose<Packed>', 'transpose<Padded>'],
  });
  const kernel = module.kernel(`transpose<${layout}>`);
  const rows = matrix.length / cols;
  const config = {
    grid: [Math.ceil(cols / SIDE), Math.ceil(rows / SIDE)],
    block: [SIDE, 8],
  } as const;

  using input = gpu.upload(matrix);
  using output = gpu.alloc(f32, matrix.length);
  const args = [input, output, rows, cols] as const;
  await kernel.run(config, ...args);
  const cost =
    gpu.kind === 'cuda'
      ? { milliseconds: await gpu.time(() => kernel.launch(config, ...args)) }
      : { bankConflicts: (await kernel.inspect(config, ...args)).stats.bankConflicts };
  return { result: await output.read(), cost };
}

runAsScript(module, async (gpu) => {
  const side = gpu.kind === 'cuda' ? 4096 : 256;
  const matrix = randomFloats(side * side);
  for (const layout of ['Packed', 'Padded'] as const) {
    console.log(layout, (await transpose(gpu, matrix, side, layout)).cost);
  }
});
