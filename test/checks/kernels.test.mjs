import t from 'tap';
import { runCases } from './cases.mjs';

for (const file of ['barriers.cu', 'blocks.cu', 'unwritten.cu', 'faults.cu']) {
  await t.test(file, (t) => runCases(t, file));
  await t.test(`${file} in a debug build`, (t) => runCases(t, file, { debug: true }));
}
