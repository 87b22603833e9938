// Records what Nsight Compute counts for the launches in test/checks/traffic, which a test then
// holds the emulator to. It needs a GPU, `ncu` on the PATH and a build of warpkit.
//
//   node scripts/record-traffic.mjs [output file]
import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { open, u32 } from 'warpkit';
import { cases, DATA_WORDS } from '../test/checks/traffic/cases.mjs';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** Each figure is the sum of a counter for loads and one for stores. */
const counters = {
  bankConflicts: 'l1tex__data_bank_conflicts_pipe_lsu_mem_shared',
  passes: 'l1tex__data_pipe_lsu_wavefronts_mem_shared',
  sectors: 'l1tex__t_sectors_pipe_lsu_mem_global',
};
const metricsOf = (counter) => [`${counter}_op_ld.sum`, `${counter}_op_st.sum`];

async function launchAll() {
  const gpu = open({ device: 0 });
  const module = await gpu.compileFile(pathOf('../test/checks/traffic/probes.cu'));
  const data = gpu.zeros(u32, DATA_WORDS);
  await gpu.sync();
  for (const { kernel, items } of cases) {
    await module.kernel(kernel).run({ grid: 1, block: 32 }, Int32Array.from(items), data);
  }
  gpu.close();
}

function profile() {
  const csv = execFileSync(
    'ncu',
    [
      ...['--clock-control', 'none', '--cache-control', 'none', '--csv', '--page', 'raw'],
      ...['--kernel-name', 'regex:^(load|store|transpose|interleaved)'],
      ...['--metrics', Object.values(counters).flatMap(metricsOf).join()],
      ...[process.execPath, pathOf('record-traffic.mjs'), '--launch'],
    ],
    { encoding: 'utf8', maxBuffer: 2 ** 28 },
  );
  const [heading, , ...rows] = csv
    .split('\n')
    .filter((line) => line.startsWith('"'))
    .map((line) => line.trim().slice(1, -1).split('","'));
  if (rows.length !== cases.length) throw new Error(`Expected ${cases.length} launches:\n${csv}`);
  return rows.map((row) => Object.fromEntries(heading.map((name, i) => [name, row[i]])));
}

function record(file) {
  const rows = profile();
  const figuresOf = (row) =>
    Object.entries(counters).map(([figure, counter]) => [
      figure,
      metricsOf(counter).reduce((sum, metric) => sum + Number(row[metric].replaceAll(',', '')), 0),
    ]);
  const counts = cases.map(({ name }, i) => [name, Object.fromEntries(figuresOf(rows[i]))]);
  const device = rows[0].device__attribute_display_name;
  writeFileSync(file, JSON.stringify({ device, counts: Object.fromEntries(counts) }, null, 2) + '\n');
  console.log(`Recorded ${counts.length} launches on ${device} in ${file}.`);
}

const [argument = pathOf('../test/checks/traffic/recorded.json')] = process.argv.slice(2);
if (argument === '--launch') await launchAll();
else record(argument);
