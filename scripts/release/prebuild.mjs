// @ts-check
// Fills prebuilds/, for `npm pack`.
//   --cross   install the arm64 cross compiler first; once it is present, it is always used
import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, mkdirSync, rmSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { portableCompiler, portableSettings } from './compilers.mjs';
import { portabilityProblems } from './portability.mjs';
import { canInstallTools } from './tools.mjs';

process.chdir(fileURLToPath(new URL('../..', import.meta.url)));

/**
 * @param {string} arch
 * @param {string | undefined} tools
 */
function prebuild(arch, tools) {
  const target = `${process.platform}-${arch}`;
  console.error(`Building prebuilds/${target}`);
  // node-gyp starts by deleting build/, which in the checkout is the development build.
  const stage = resolve('build-release');
  rmSync(stage, { recursive: true, force: true });
  mkdirSync(stage);
  for (const input of ['package.json', 'binding.gyp', 'native']) {
    cpSync(input, join(stage, input), { recursive: true });
  }
  cpSync('scripts/release/exports.map', join(stage, 'exports.map'));

  const nodePrefix = dirname(dirname(process.execPath));
  const hasHeaders = existsSync(join(nodePrefix, 'include/node/node_api.h'));
  const env = {
    JOBS: 'max',
    ...(hasHeaders && { npm_config_nodedir: nodePrefix }),
    ...process.env,
    ...(tools && portableSettings(tools)),
  };
  const args = ['--napi', '--strip', '--arch', arch, '--target', process.versions.node];
  // With the tag, a system with another C library builds from source instead.
  if (process.platform === 'linux') args.push('--tag-libc');
  execFileSync(process.execPath, [resolve('node_modules/prebuildify/bin.js'), ...args], {
    cwd: stage,
    env,
    stdio: ['ignore', 2, 2],
  });

  if (tools) {
    const binary = join(stage, 'prebuilds', target, 'warpkit.glibc.node');
    const problems = portabilityProblems(binary, `${tools}readelf`);
    if (problems.length > 0) throw new Error(`The ${target} binary ${problems.join(', ')}.`);
  }
  rmSync(join('prebuilds', target), { recursive: true, force: true });
  cpSync(join(stage, 'prebuilds'), 'prebuilds', { recursive: true });
  rmSync(stage, { recursive: true });
}

const { values } = parseArgs({ options: { cross: { type: 'boolean' } } });
const publishing = process.env.npm_command === 'publish';
if (publishing && `${process.platform}-${process.arch}` !== 'linux-x64') {
  throw new Error('Publish from Linux on x64, where both prebuilds can be made.');
}

const hostTools = portableCompiler(process.arch, { install: publishing || canInstallTools() });
if (!hostTools) {
  console.error("Using the system's compiler: the binary may not load on older systems.");
}
prebuild(process.arch, hostTools);
if (process.arch === 'x64') {
  const crossTools = portableCompiler('arm64', { install: publishing || values.cross === true });
  if (crossTools) prebuild('arm64', crossTools);
  else console.error('Leaving out linux-arm64. `npm run prebuilds -- --cross` adds its compiler.');
}
