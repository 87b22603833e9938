import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('../..', import.meta.url));

/** An empty folder outside the checkout, so that nothing in the checkout can be resolved from it. */
export function emptyFolder(t) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'warpkit-')));
  t.teardown(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A user's environment: on the emulator, and with nothing that npm or tap set for this process. */
export const usersEnvironment = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^(npm_|_?TAP|NODE_OPTIONS$|WARPKIT_ADDON$)/.test(name),
    ),
  ),
  WARPKIT_DEVICE: 'emulator',
};

/** Runs a program to its end. `output` is for assertions' messages. */
export function attempt(cwd, [program, ...args], env = {}) {
  const { status, signal, error, stdout, stderr } = spawnSync(program, args, {
    cwd,
    env: { ...usersEnvironment, ...env },
    encoding: 'utf8',
    maxBuffer: 2 ** 28,
  });
  if (error) throw error;
  return { status: status ?? signal, stdout: stdout.trim(), output: stdout + stderr };
}

/** What a program printed. It throws if the program fails. */
export function run(cwd, command, env) {
  const { status, stdout, output } = attempt(cwd, command, env);
  if (status !== 0) throw new Error(`${command.join(' ')} ended with ${status}:\n${output}`);
  return stdout;
}

/** Gives a project the users' programs in `fixtures`. */
export function addPrograms(project) {
  cpSync(fileURLToPath(new URL('fixtures', import.meta.url)), project, { recursive: true });
}
