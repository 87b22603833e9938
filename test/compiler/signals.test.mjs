import { spawnSync } from 'node:child_process';
import t from 'tap';

const skip = process.platform === 'win32' && 'Windows has no signals';

for (const signal of ['SIGINT', 'SIGTERM']) {
  t.test(`${signal} still ends the process after compiles`, { skip }, async (t) => {
    const script = `
      const { compile } = require('warpkit');
      const fresh = (n) => compile('__global__ void k' + n + '() {}', { arch: 'compute_90' });
      Promise.all([1, 2, 3].map(fresh)).then(() => {
        setInterval(() => undefined, 1000);
        process.kill(process.pid, '${signal}');
      });`;
    const env = { ...process.env, WARPKIT_CACHE_DIR: t.testdir() };
    const options = { env, timeout: 60_000, killSignal: 'SIGKILL' };
    t.equal(spawnSync(process.execPath, ['-e', script], options).signal, signal);
  });
}
