import t from 'tap';
import { replay } from './replay.mjs';
import { PROGRAM_SUITES } from './suites.mjs';

replay(t, PROGRAM_SUITES);
