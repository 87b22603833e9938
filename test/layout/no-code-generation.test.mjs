import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import t from 'tap';

t.test('layouts work the same where code generation is forbidden', async (t) => {
  const run = (...flags) => {
    const script = fileURLToPath(new URL('fixtures/marshal.mjs', import.meta.url));
    const env = { ...process.env, NODE_OPTIONS: '' };
    const { stdout, stderr } = spawnSync(process.execPath, [...flags, script], { env });
    t.equal(String(stderr), '');
    return JSON.parse(stdout);
  };
  const { generates, ...generated } = run();
  const { generates: stillGenerates, ...interpreted } = run(
    '--disallow-code-generation-from-strings',
  );
  t.same([generates, stillGenerates], [true, false]);
  t.same(interpreted, generated);
  t.match(interpreted.refusal, /^\[1\]\.origin is missing/);
});
