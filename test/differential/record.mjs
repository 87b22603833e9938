// Records the suites on a GPU: node test/differential/record.mjs [--depth N] [--out DIR] [SUITE...]

import { mkdirSync } from 'node:fs';
import { parseArgs } from 'node:util';
import { open } from 'warpkit';
import { writeRecording } from './recording.mjs';
import { mismatches, RECORDINGS } from './replay.mjs';
import { INSTRUCTION_SUITES, PROGRAM_SUITES } from './suites.mjs';

const { values: options, positionals: chosen } = parseArgs({
  allowPositionals: true,
  options: {
    depth: { type: 'string', default: '1' },
    out: { type: 'string' },
    emulator: { type: 'boolean' },
    list: { type: 'boolean' },
  },
});

function refuse(message) {
  console.error(message);
  process.exit(2);
}

const suites = new Map([...INSTRUCTION_SUITES, ...PROGRAM_SUITES]);
const names = [...suites.keys()];
const depth = Number(options.depth);
const unknown = chosen.find((name) => !suites.has(name));
if (unknown) refuse(`There is no suite ${unknown}. There are: ${names.join(', ')}.`);
if (!Number.isInteger(depth) || depth < 1) refuse('--depth takes a positive integer.');
if (options.emulator && !options.out)
  refuse("--emulator needs --out, to spare the GPU's recordings.");

async function record(gpu, name, folder) {
  const rows = await suites.get(name)(gpu, depth);
  const again = await suites.get(name)(gpu, depth);
  const unstable = mismatches(again, { rows: new Map(rows.map((row) => [row.name, row])) });
  if (unstable.length > 0) throw new Error(`Two runs of ${name} differ:\n${unstable.join('\n')}`);
  // Brotli's best takes minutes on a deep recording, which is not kept anyway.
  const bytes = writeRecording(
    folder,
    name,
    { device: gpu.info.name, depth },
    rows,
    depth > 1 ? 4 : 11,
  );
  const cases = rows.reduce((sum, row) => sum + row.values.length, 0);
  console.log(`${name}: ${rows.length} rows, ${cases} values, ${bytes} bytes, on ${gpu.info.name}`);
}

if (options.list) {
  console.log(names.join('\n'));
} else {
  const folder = options.out ?? RECORDINGS;
  mkdirSync(folder, { recursive: true });
  const gpu = open({ device: options.emulator ? 'emulator' : 0 });
  for (const name of chosen.length > 0 ? chosen : names) await record(gpu, name, folder);
  await gpu.close();
}
