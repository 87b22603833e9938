import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import t from 'tap';
import { compile } from 'warpkit';
import { coldCache, folderWith, ptxOnly } from '../compiler/support.mjs';
import { warpkit } from './support.mjs';

t.setTimeout(600_000);

t.test('help and the version go to the standard output', async (t) => {
  t.match(await warpkit(), { status: 0, stdout: /setup +install NVRTC/ });
  for (const command of ['doctor', 'demo', 'check', 'types', 'layout', 'cache']) {
    t.match(await warpkit(command, '-h'), { status: 0, stdout: 'Usage: ', stderr: /^$/ }, command);
  }
  t.match(await warpkit('setup', '--help'), { status: 0, stdout: /--mirror URL/ });
  t.match(await warpkit('--version'), { status: 0, stdout: /^\d+\.\d+\.\d+/ });
});

t.test('a wrong command line ends with code 2 and the usage', async (t) => {
  const cases = [
    [['constructor'], /no command 'constructor'[^]*Usage: warpkit <command>/],
    [['cache', '--colour'], /--colour[^]*Usage: warpkit cache/],
    [['check'], /Give one file, not 0/],
    [['check', 'a.cu', '--arch', 'hopper'], /--arch must be/],
    [['types', 'a.cu', '-o', 'a.cu'], /--out must name a .ts/],
    [['layout', 'a.mjs', '--block', '0'], /--block must be/],
    [['demo', '--size', '1'], /--size[^]*--samples N/],
    [['cache', 'burn'], /must be show or clear/],
    [['setup', '--from', 'conda', '--cuda', '9'], /--cuda must be 13.0 or 12.9/],
    [['setup', '--mirror', 'nowhere'], /--mirror must be an http/],
  ];
  for (const [args, stderr] of cases) t.match(await warpkit(...args), { status: 2, stderr });
});

t.test('demo writes its picture into the working directory', async (t) => {
  const cwd = folderWith(t);
  const result = await warpkit('demo', '--width', '32', '--samples', '1', { cwd });
  t.match(result, { status: 0, stdout: 'rays per second' });
  const png = readFileSync(join(cwd, 'render.png'));
  t.same([png.toString('latin1', 1, 4), png.readUInt32BE(16)], ['PNG', 32]);
});

t.test('cache shows and clears the compiled kernels', async (t) => {
  const { folder } = coldCache(t);
  await compile('', ptxOnly);
  t.match(JSON.parse((await warpkit('cache', '--json')).stdout), { folder, entries: 1 });
  t.match(await warpkit('cache', 'clear'), { status: 0, stdout: `${folder}\n0 compiled` });
});
