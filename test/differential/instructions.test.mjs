import t from 'tap';
import { replay } from './replay.mjs';
import { INSTRUCTION_SUITES } from './suites.mjs';

replay(t, INSTRUCTION_SUITES);
