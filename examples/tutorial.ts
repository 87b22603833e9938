// What the numbered examples share.
import { join } from 'node:path';
import { open, type Device } from 'warpkit';

/** The examples run from `dist/examples`, and their kernels stay here. */
export function kernelFile(name: string): string {
  return join(__dirname, '..', '..', 'examples', name);
}

/** Runs `main` on the default device, if `example` is the script that Node was started with. */
export function runAsScript(example: NodeJS.Module, main: (gpu: Device) => Promise<void>): void {
  if (require.main !== example) return;
  const gpu = open();
  console.log(`On ${gpu.info.name}`);
  void main(gpu).finally(() => gpu.close());
}

/** Numbers in [0, 1) that a `float` holds exactly, and that are the same in every run. */
export function randomFloats(length: number, seed = 1): Float32Array {
  let state = seed;
  return Float32Array.from({ length }, () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (Math.imul(state ^ (state >>> 15), 0x2c1b3c6d) >>> 8) / 2 ** 24;
  });
}
