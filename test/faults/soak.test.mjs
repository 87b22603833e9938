import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import t from 'tap';

const script = fileURLToPath(new URL('../../scripts/soak.mjs', import.meta.url));
const skip = /libasan/.test(process.env.LD_PRELOAD ?? '') && 'AddressSanitizer keeps freed memory';

// `npm run soak` is the same with a million launches.
t.test('launches, and buffers that are never disposed, leave memory flat', { skip }, async (t) => {
  const run = spawnSync(process.execPath, [script, '--launches', '25000'], { encoding: 'utf8' });
  t.match(run, { status: 0, stdout: /25000 launches.*\nMemory is flat/ });
});
