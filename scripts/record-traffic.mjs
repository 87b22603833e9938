// Records what Nsight Compute counts for the launches in test/checks/traffic, which a test then
// holds the emulator to. It needs a GPU, and nvcc and ncu on the PATH.
//
//   node scripts/record-traffic.mjs [output file]
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { cases } from '../test/checks/traffic/cases.mjs';

const pathOf = (relative) => fileURLToPath(new URL(relative, import.meta.url));

/** Each figure is the sum of a counter for loads and one for stores. */
const counters = {
  bankConflicts: 'l1tex__data_bank_conflicts_pipe_lsu_mem_shared',
  passes: 'l1tex__data_pipe_lsu_wavefronts_mem_shared',
  sectors: 'l1tex__t_sectors_pipe_lsu_mem_global',
};
const metricsOf = (counter) => [`${counter}_op_ld.sum`, `${counter}_op_st.sum`];

/** The recording is saved after each batch, so a run that is cut short keeps what it has. */
const BATCH = 66;

function profile(program, launches) {
  const list = `${program}.txt`;
  writeFileSync(
    list,
    launches.map(({ kernel, items }) => `${kernel} ${items.join(' ')}\n`).join(''),
  );
  const csv = execFileSync(
    'ncu',
    [
      ...['--clock-control', 'none', '--cache-control', 'none', '--csv', '--page', 'raw'],
      ...['--metrics', Object.values(counters).flatMap(metricsOf).join(), program, list],
    ],
    { encoding: 'utf8', maxBuffer: 2 ** 28 },
  );
  const [heading, ...rows] = csv
    .split('\n')
    .filter((line) => /^"(ID|\d+)",/.test(line))
    .map((line) => line.trim().slice(1, -1).split('","'));
  if (rows.length !== launches.length) throw new Error(`Unexpected output from ncu:\n${csv}`);
  return rows.map((row) => Object.fromEntries(heading.map((name, i) => [name, row[i]])));
}

function figuresOf(row) {
  const total = (counter) =>
    metricsOf(counter).reduce((sum, metric) => sum + Number(row[metric].replaceAll(',', '')), 0);
  return Object.fromEntries(
    Object.entries(counters).map(([name, counter]) => [name, total(counter)]),
  );
}

const [file = pathOf('../test/checks/traffic/recorded.json')] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), 'warpkit-traffic-'));
try {
  const program = join(folder, 'probes');
  execFileSync('nvcc', ['-arch=sm_90', '-o', program, pathOf('record-traffic.cu')]);
  const counts = {};
  for (let first = 0; first < cases.length; first += BATCH) {
    const launches = cases.slice(first, first + BATCH);
    const rows = profile(program, launches);
    launches.forEach(({ name }, i) => (counts[name] = figuresOf(rows[i])));
    const device = rows[0].device__attribute_display_name;
    const lines = Object.entries(counts).map(([name, figures]) =>
      JSON.stringify({ name, ...figures }),
    );
    writeFileSync(
      file,
      `{"device":${JSON.stringify(device)},"launches":[\n${lines.join(',\n')}\n]}\n`,
    );
    console.log(`Recorded ${lines.length} of ${cases.length} launches on ${device}.`);
  }
} finally {
  rmSync(folder, { recursive: true });
}
