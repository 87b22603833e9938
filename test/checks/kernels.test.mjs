import t from 'tap';
import { runCases } from './cases.mjs';

const files = ['warps.cu', 'barriers.cu', 'blocks.cu', 'signals.cu', 'unwritten.cu', 'faults.cu'];

for (const file of files) {
  await t.test(file, (t) => runCases(t, file));
  await t.test(`${file} in a debug build`, (t) => runCases(t, file, { debug: true }));
}
