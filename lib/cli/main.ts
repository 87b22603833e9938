#!/usr/bin/env node
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { WarpkitError } from '../errors.js';
import { packageRoot } from '../package-root.js';
import { Failure, UsageError, type Command } from './command.js';

const commands = new Map<string, { summary: string; load: () => Promise<Command> }>([
  [
    'setup',
    { summary: "install NVRTC and CUDA's headers", load: () => import('./setup/index.js') },
  ],
  ['cache', { summary: 'show or clear the compiled kernels', load: () => import('./cache.js') }],
]);

const help = [
  'Usage: warpkit <command> [options]\n',
  ...[...commands].map(([name, { summary }]) => `  ${name.padEnd(8)}${summary}`),
  "\nwarpkit <command> --help gives a command's options, and warpkit --version the version.",
].join('\n');

const isHelp = (arg: string): boolean => arg === '--help' || arg === '-h';

function print(text: string): number {
  console.log(text);
  return 0;
}

async function main([name = '--help', ...args]: string[]): Promise<number> {
  if (isHelp(name)) return print(help);
  if (name === '--version') {
    const manifest = readFileSync(join(packageRoot(), 'package.json'), 'utf8');
    return print((JSON.parse(manifest) as { version: string }).version);
  }
  let usage = help;
  try {
    const command = await commands.get(name)?.load();
    if (!command) throw new UsageError(`There is no command '${name}'.`);
    usage = command.help;
    return args.some(isHelp) ? print(usage) : await command.run(args);
  } catch (error) {
    if (error instanceof UsageError) {
      console.error(`warpkit: ${error.message}\n\n${usage}`);
      return 2;
    }
    // A system call's error names its path and its cause. Anything else is a bug, and keeps its stack.
    const isExplained =
      error instanceof Failure || error instanceof WarpkitError || 'syscall' in (error as Error);
    if (!isExplained) throw error;
    console.error(`warpkit: ${(error as Error).message}`);
    return 1;
  }
}

void main(process.argv.slice(2)).then((code) => (process.exitCode = code));
