import { parseArgs, type ParseArgsConfig } from 'node:util';

/** What each module under `warpkit <command>` exports. */
export interface Command {
  /** What `--help` prints. */
  readonly help: string;
  /** Gives the exit code. */
  run(args: string[]): number | Promise<number>;
}

/** The command line itself is wrong. It ends the program with code 2. */
export class UsageError extends Error {}

/** A failure whose message says all that the user needs. It ends the program with code 1. */
export class Failure extends Error {}

export function parse<Config extends ParseArgsConfig>(
  config: Config,
): ReturnType<typeof parseArgs<Config>> {
  try {
    return parseArgs(config);
  } catch (cause) {
    throw new UsageError((cause as Error).message, { cause });
  }
}

export function oneOf<T extends string>(name: string, value: string, choices: readonly T[]): T {
  const choice = choices.find((it) => it === value);
  if (choice) return choice;
  throw new UsageError(`${name} must be ${choices.join(' or ')}, not '${value}'.`);
}

export function megabytes(bytes: number): string {
  return `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}
