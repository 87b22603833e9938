// Many launches, and many times the device's memory in buffers that are never disposed. It fails
// unless the process's memory is flat by the end. WARPKIT_DEVICE chooses a GPU.
import { setTimeout } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { u32 } from 'warpkit';
import { testDevice } from 'warpkit/testing';
import { collectGarbage } from '../dist/lib/runtime/memory/collector.js';

const MiB = 2 ** 20;
const ROUNDS = 10;
// The first rounds fill caches, and let V8 and malloc find their size.
const WARM_UP_ROUNDS = 3;
const ALLOWED_GROWTH = { resident: 48 * MiB, heap: 2 * MiB, device: 0 };
const BUFFERS_PER_ROUND = 250;

const { values } = parseArgs({ options: { launches: { type: 'string', default: '1000000' } } });
const launchesPerBuffer = Math.ceil(Number(values.launches) / ROUNDS / BUFFERS_PER_ROUND);
if (!(launchesPerBuffer > 0)) throw new RangeError('--launches must be a positive number');

const gpu = testDevice({ memory: 256 * MiB });
const module = await gpu.compile(`
  __global__ void tally(unsigned* total, unsigned* scratch) {
    *scratch = 1;
    ++*total;
  }`);
const tally = module.kernel('tally');
const total = gpu.zeros(u32, 1);
const streams = [undefined, gpu.stream()];
const wordsPerBuffer = Math.ceil(gpu.memoryInfo().total / BUFFERS_PER_ROUND / u32.size);

async function allocateTheWholeDevice() {
  for (let i = 0; i < BUFFERS_PER_ROUND; i++) {
    const scratch = gpu.zeros(u32, wordsPerBuffer).fill(i + 1);
    const config = { grid: 1, block: 1, stream: streams[i % streams.length] };
    for (let j = 1; j < launchesPerBuffer; j++) tally.launch(config, total, scratch);
    await tally.run(config, total, scratch);
  }
}

async function measure() {
  collectGarbage();
  await setTimeout(50);
  collectGarbage();
  const { free, total } = gpu.memoryInfo();
  const { rss, heapUsed } = process.memoryUsage();
  return { resident: rss, heap: heapUsed, device: total - free };
}

const samples = [];
for (let round = 1; round <= ROUNDS; round++) {
  await allocateTheWholeDevice();
  samples.push(await measure());
  const figures = Object.entries(samples.at(-1)).map(
    ([name, bytes]) => `${name} ${(bytes / MiB).toFixed(1)} MiB`,
  );
  console.log(`${round * BUFFERS_PER_ROUND * launchesPerBuffer} launches: ${figures.join(', ')}`);
}

const problems = Object.entries(ALLOWED_GROWTH).flatMap(([name, allowed]) => {
  const settled = Math.max(...samples.slice(0, WARM_UP_ROUNDS).map((sample) => sample[name]));
  const growth = samples.at(-1)[name] - settled;
  return growth > allowed ? [`${name} memory grew by ${(growth / MiB).toFixed(1)} MiB`] : [];
});
const [ran] = await total.read();
if (ran !== ROUNDS * BUFFERS_PER_ROUND * launchesPerBuffer) problems.push(`${ran} kernels ran`);
gpu.close();

console.log(problems.length > 0 ? `Failed: ${problems.join('; ')}.` : 'Memory is flat.');
process.exitCode = problems.length > 0 ? 1 : 0;
