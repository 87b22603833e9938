// Holds the emulator's counts against those of Nsight Compute: see scripts/record-traffic.mjs.
import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import t from 'tap';
import { u32 } from 'warpkit';
import { emulatorFor } from './cases.mjs';
import { cases, DATA_WORDS } from './traffic/cases.mjs';

const pathOf = (name) => fileURLToPath(new URL(`traffic/${name}`, import.meta.url));
const { device, launches } = JSON.parse(readFileSync(pathOf('recorded.json'), 'utf8'));
const gpu = emulatorFor(t);

await t.test(`bank conflicts and sectors are those counted on an ${device}`, async (t) => {
  const module = await gpu.compileFile(pathOf('probes.cu'));
  const data = gpu.zeros(u32, DATA_WORDS);
  for (const { name, kernel, items } of cases) {
    const { bankConflicts, sectors } = launches.find((launch) => launch.name === name);
    const { stats } = await module
      .kernel(kernel)
      .inspect({ grid: 1, block: 32 }, gpu.upload(Int32Array.from(items)), data);
    t.has(stats, { bankConflicts, sectors }, name);
  }
});

await t.test("the figures are given by the user's line", async (t) => {
  const module = await gpu.compile(
    `#include <warpkit/span.cuh>
    __global__ void k(const unsigned* in, unsigned* out) {
      __shared__ unsigned s[128];
      const unsigned t = threadIdx.x;
      s[2 * t] = in[t + 1];
      __syncthreads();
      const unsigned value = wk::Span<unsigned>(s, 128)[2 * (t / 32)];
      out[8 * (blockIdx.x * 64 + t)] = value;
    }`,
    { name: 'lines.cu' },
  );
  const config = { grid: 3, block: 64 };
  const { stats } = await module
    .kernel('k')
    .inspect(config, gpu.zeros(u32, 65), gpu.zeros(u32, 1536));
  const none = {
    sharedAccesses: 0,
    bankConflicts: 0,
    globalAccesses: 0,
    uncoalescedAccesses: 0,
    sectors: 0,
  };
  const at = (line, figures) => ({ file: 'lines.cu', line, ...none, ...figures });
  t.strictSame(stats, {
    sharedAccesses: 12,
    bankConflicts: 6,
    globalAccesses: 12,
    uncoalescedAccesses: 6,
    sectors: 222,
    byLine: [
      at(5, { sharedAccesses: 6, bankConflicts: 6, globalAccesses: 6, sectors: 30 }),
      at(7, { sharedAccesses: 6 }),
      at(8, { globalAccesses: 6, uncoalescedAccesses: 6, sectors: 192 }),
    ],
  });
});
