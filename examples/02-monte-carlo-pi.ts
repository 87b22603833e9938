// Random numbers with no state to store, and a region whose size follows the block.
import { perThread, scratch, shared, u16, u32, type Device } from 'warpkit';
import { kernelFile, runAsScript } from './tutorial.js';

const Darts = shared('Darts', { tally: perThread(u16), partial: scratch(u32) });

export interface Throws {
  readonly grid: number;
  readonly block: number;
  /** For each thread: at most 65,535. */
  readonly throws: number;
  readonly seed: bigint;
}

/** A quarter circle covers π/4 of its square. */
export async function estimatePi(
  gpu: Device,
  { grid, block, throws, seed }: Throws,
): Promise<number> {
  const module = await gpu.compileFile(kernelFile('02-monte-carlo-pi.cu'), { types: [Darts] });
  const hits = new BigUint64Array(1);
  await module.kernel('throw_darts').run({ grid, block }, seed, throws, hits);
  return (4 * Number(hits[0])) / (grid * block * throws);
}

runAsScript(module, async (gpu) => {
  const size = gpu.kind === 'cuda' ? { grid: 1024, throws: 50_000 } : { grid: 16, throws: 500 };
  console.log(Darts.describe({ block: 256 }));
  console.log(`π is about ${await estimatePi(gpu, { ...size, block: 256, seed: 1n })}`);
});
