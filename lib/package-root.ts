import { join } from 'node:path';

/** The folder that holds warpkit's `package.json`, its `kernels` and its binaries. */
export function packageRoot(): string {
  return join(__dirname, '..', '..');
}
