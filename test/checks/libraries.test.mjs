import t from 'tap';
import { runCases } from './cases.mjs';

for (const file of ['libraries.cu', 'cub.cu']) await t.test(file, (t) => runCases(t, file));
