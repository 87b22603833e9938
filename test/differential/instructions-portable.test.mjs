// The same instructions through the loops that a processor without AVX2 runs.

import t from 'tap';
import { replay } from './replay.mjs';
import { INSTRUCTION_SUITES } from './suites.mjs';

process.env.WARPKIT_TEST_PORTABLE = '1';
replay(t, INSTRUCTION_SUITES, { device: 'emulator' });
