// `npm run test:package`: packs warpkit, then tries the tarball as its users would.
// Arguments name the test files to run. WARPKIT_TARBALL names a tarball to try instead.
import { execFileSync, spawnSync } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { packageVersion } from '../../dist/lib/package-root.js';
import { portableCompiler } from '../../scripts/release/compilers.mjs';
import { root } from '../install/support.mjs';

/** Leaves the tarball in the checkout: the one that passed is the one to release. */
function pack() {
  // `npm pack` builds for arm64 only where the cross compiler is present.
  if (process.arch === 'x64') portableCompiler('arm64', { install: true });
  execFileSync('npm', ['pack', '--loglevel=warn'], { cwd: root, stdio: 'inherit' });
  return join(root, `warpkit-${packageVersion}.tgz`);
}

const allFiles = readdirSync(join(root, 'test/package'))
  .filter((name) => name.endsWith('.test.mjs'))
  .map((name) => join('test/package', name));
const files = process.argv.length > 2 ? process.argv.slice(2) : allFiles;

const WARPKIT_TARBALL = resolve(process.env.WARPKIT_TARBALL ?? pack());
const tap = [join(root, 'node_modules/.bin/tap'), '--jobs=2', '--timeout=1200', ...files];
const options = { cwd: root, env: { ...process.env, WARPKIT_TARBALL }, stdio: 'inherit' };
process.exitCode = spawnSync(process.execPath, tap, options).status ?? 1;
