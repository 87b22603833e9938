import { join } from 'node:path';
import { root, runNode } from '../compiler/support.mjs';

/** Runs the command line. A last argument that is an object holds `cwd` or `env`. */
export function warpkit(...args) {
  const options = typeof args.at(-1) === 'object' ? args.pop() : {};
  return runNode([join(root, 'dist/lib/cli/main.js'), ...args], options);
}

export const fixture = (name) => `test/cli/fixtures/${name}`;
