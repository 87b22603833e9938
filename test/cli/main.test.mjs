import t from 'tap';
import { compile } from 'warpkit';
import { coldCache, ptxOnly, runNode } from '../compiler/support.mjs';

const warpkit = (...args) => runNode(['dist/lib/cli/main.js', ...args]);

t.test('help and the version go to the standard output', async (t) => {
  t.match(await warpkit(), { status: 0, stdout: /setup +install NVRTC/ });
  t.match(await warpkit('setup', '--help'), { status: 0, stdout: /--mirror URL/ });
  t.match(await warpkit('--version'), { status: 0, stdout: /^\d+\.\d+\.\d+/ });
});

t.test('a wrong command line ends with code 2 and the usage', async (t) => {
  const cases = [
    [['constructor'], /no command 'constructor'[^]*Usage: warpkit <command>/],
    [['cache', '--colour'], /--colour[^]*Usage: warpkit cache/],
    [['cache', 'burn'], /must be show or clear/],
    [['setup', '--from', 'conda', '--cuda', '9'], /--cuda must be 13.0 or 12.9/],
    [['setup', '--mirror', 'nowhere'], /--mirror must be an http/],
  ];
  for (const [args, stderr] of cases) t.match(await warpkit(...args), { status: 2, stderr });
});

t.test('cache shows and clears the compiled kernels', async (t) => {
  const { folder } = coldCache(t);
  await compile('', ptxOnly);
  t.match(JSON.parse((await warpkit('cache', '--json')).stdout), { folder, entries: 1 });
  t.match(await warpkit('cache', 'clear'), { status: 0, stdout: `${folder}\n0 compiled` });
});
