import { inspect } from 'node:util';
import { WarpkitError } from '../errors.js';

/** Limits below those of the sm_90 card that the emulator models, to test for a smaller one. */
export interface EmulatorLimits {
  /** At most 1,024, the default. */
  readonly maxThreadsPerBlock?: number;
  /** Bytes of shared memory a block can have after opting in. At most 232,448, the default. */
  readonly maxSharedBytesPerBlock?: number;
  /** Bounds cooperative grids, and sizes the grids that code derives from it. 4 by default. */
  readonly multiprocessors?: number;
}

/** What `open` takes for the emulator. */
export interface EmulatorOptions {
  /** Look for races, unwritten memory and the like. On by default; bad addresses always fault. */
  readonly checks?: boolean;
  /** Milliseconds before a kernel that does not end gets a `timeout` finding, or `Infinity`. */
  readonly timeout?: number;
  /** Bytes of device memory, 16 GiB by default. Only what is touched takes the host's memory. */
  readonly memory?: number;
  readonly limits?: EmulatorLimits;
  /** `false` models Windows, where the host may not touch managed memory while a kernel runs. */
  readonly concurrentManagedAccess?: boolean;
}

export type EmulatorSettings = Required<Omit<EmulatorOptions, 'limits'> & EmulatorLimits>;

/** The keys of `EmulatorOptions`. */
export const emulatorOptionNames = [
  'checks',
  'timeout',
  'memory',
  'limits',
  'concurrentManagedAccess',
] as const satisfies readonly (keyof EmulatorOptions)[];

const limitNames = ['maxThreadsPerBlock', 'maxSharedBytesPerBlock', 'multiprocessors'];

/** Checks the options and fills in the defaults. */
export function settingsOf(options: EmulatorOptions): EmulatorSettings {
  requireKnownKeys('options', options, emulatorOptionNames);
  const { checks = true, timeout = 10_000, memory = 2 ** 34, limits = {} } = options;
  const { concurrentManagedAccess = true } = options;
  requireKnownKeys('limits', limits, limitNames);
  const {
    maxThreadsPerBlock = 1024,
    maxSharedBytesPerBlock = 232_448,
    multiprocessors = 4,
  } = limits;

  if (typeof timeout !== 'number' || !(timeout > 0)) {
    throw refusal('timeout', 'a positive number of milliseconds, or Infinity', timeout);
  }
  return {
    checks: flag('checks', checks),
    timeout,
    memory: integer('memory', memory, 1, 2 ** 44),
    concurrentManagedAccess: flag('concurrentManagedAccess', concurrentManagedAccess),
    maxThreadsPerBlock: integer('limits.maxThreadsPerBlock', maxThreadsPerBlock, 32, 1024),
    maxSharedBytesPerBlock: integer(
      'limits.maxSharedBytesPerBlock',
      maxSharedBytesPerBlock,
      0,
      232_448,
    ),
    multiprocessors: integer('limits.multiprocessors', multiprocessors, 1, 132),
  };
}

function requireKnownKeys(name: string, value: unknown, known: readonly string[]): void {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) {
    throw refusal(name, 'an object', value);
  }
  const unknown = Object.keys(value).find((key) => !known.includes(key));
  if (unknown !== undefined) {
    throw new WarpkitError(
      'ARGUMENT',
      `The emulator's ${name} have no ${inspect(unknown)}. They are: ${known.join(', ')}.`,
    );
  }
}

function flag(name: string, value: unknown): boolean {
  if (typeof value !== 'boolean') throw refusal(name, 'true or false', value);
  return value;
}

function integer(name: string, value: unknown, least: number, most: number): number {
  if (typeof value !== 'number' || !Number.isInteger(value) || value < least || value > most) {
    throw refusal(name, `an integer from ${least} to ${most}`, value);
  }
  return value;
}

function refusal(name: string, expected: string, value: unknown): WarpkitError {
  return new WarpkitError(
    'ARGUMENT',
    `The emulator's ${name} must be ${expected}, not ${inspect(value)}.`,
  );
}
