// The program that bench/startup.ts times.
import { join } from 'node:path';
import { f32, open } from 'warpkit';

async function main(): Promise<void> {
  const gpu = open({ device: 0 });
  const module = await gpu.compileFile(join(__dirname, '../../bench/kernels/saxpy.cu'));
  const [x, y] = [gpu.upload(new Float32Array(32).fill(1)), gpu.zeros(f32, 32)];
  module.kernel('saxpy').launch({ grid: 1, block: 32 }, y, x, 2, 32);
  console.log(JSON.stringify({ result: (await y.read())[0] }));
}

void main();
