// A vector of results from each block, in a region whose length is given at launch.
import { shared, sized, u32, type Device } from 'warpkit';
import { kernelFile, randomFloats, runAsScript } from './tutorial.js';

const Counting = shared('Counting', { bins: sized(u32) });

/** One histogram over [0, 1) for each of `rows` equal parts of `samples`. */
export async function histograms(
  gpu: Device,
  samples: Float32Array,
  rows: number,
  bins: number,
): Promise<Uint32Array[]> {
  const module = await gpu.compileFile(kernelFile('03-block-histograms.cu'), { types: [Counting] });
  const counts = new Uint32Array(rows * bins);
  // If the rows do not divide the samples, the launch refuses the fraction for an `unsigned`.
  await module
    .kernel('histograms')
    .run({ grid: rows, block: 128, lengths: { bins } }, samples, samples.length / rows, counts);
  return Array.from({ length: rows }, (_, row) => counts.subarray(row * bins, (row + 1) * bins));
}

runAsScript(module, async (gpu) => {
  const squares = randomFloats(40_000).map((x) => x * x);
  console.table(await histograms(gpu, squares, 4, 8));
});
