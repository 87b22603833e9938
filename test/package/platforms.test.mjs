// The prebuilds on systems unlike this one.
import { symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import t from 'tap';
import { compile } from 'warpkit';
import { portableCompiler } from '../../scripts/release/compilers.mjs';
import { installTool } from '../../scripts/release/tools.mjs';
import { root, run } from '../install/support.mjs';
import { install, newProject, onPath, tarball } from './support.mjs';

const project = newProject(t);
install(project, tarball, ['--ignore-scripts']);

// These systems have no NVRTC, so they are given PTX.
const { ptx } = await compile(
  `extern "C" __global__ void sumRoots(const float* squares, float* total) {
     __shared__ float warps[2];
     float sum = sqrtf(squares[threadIdx.x]);
     for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
     if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = sum;
     __syncthreads();
     if (threadIdx.x == 0) atomicAdd(total, warps[0] + warps[1]);
   }`,
  { arch: 'sm_90', options: ['-lineinfo'] },
);
writeFileSync(join(project, 'sum-roots.ptx'), ptx);

const expected = { total: (8 * 63 * 64) / 2, finding: 'out-of-bounds', refusal: 'NO_DEVICE' };
const smokeTest = (...node) => JSON.parse(run(project, [...node, 'without-nvrtc.cjs']));
const skip = process.arch !== 'x64' && 'it needs an x64 host';

t.test('the x64 prebuild runs on glibc 2.28', { skip }, async (t) => {
  const compiler = `${portableCompiler('x64', { install: true })}g++`;
  const libraries = join(run(root, [compiler, '-print-sysroot']), 'lib64');
  const node = join(installTool('node-24', ['nodejs=24']), 'bin/node');
  const loader = [join(libraries, 'ld-linux-x86-64.so.2'), '--library-path', libraries];
  t.match(smokeTest(...loader, node), { ...expected, arch: 'x64', glibc: '2.28' });
});

/** Installs from Debian what the machine lacks. That needs root, as in a container. */
function requirePrograms(packageOf) {
  const missing = Object.keys(packageOf).filter((program) => !onPath(program));
  if (missing.length === 0) return;
  const packages = missing.map((program) => packageOf[program]);
  run(root, ['apt-get', 'update', '-qq']);
  run(root, ['apt-get', 'install', '-y', '--no-install-recommends', ...packages]);
}

/** Debian's own Node for arm64, with its libraries. */
function extractArm64(folder, packages) {
  requirePrograms({ mmdebstrap: 'mmdebstrap' });
  const options = ['--variant=extract', '--architectures=arm64', `--include=${packages.join()}`];
  run(dirname(folder), ['mmdebstrap', ...options, 'trixie', folder]);
  symlinkSync('usr/lib', join(folder, 'lib'));
}

t.test('the arm64 prebuild runs under qemu', { skip }, async (t) => {
  requirePrograms({ 'qemu-aarch64': 'qemu-user' });
  const system = installTool('debian-arm64', ['nodejs'], extractArm64);
  const result = smokeTest('qemu-aarch64', '-L', system, join(system, 'usr/bin/node'));
  t.match(result, { ...expected, arch: 'arm64' });
});
