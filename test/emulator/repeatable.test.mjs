import t from 'tap';
import { u32 } from 'warpkit';
import { kernelsOf, openEmulator, range } from './support.mjs';

const config = { grid: 300, block: 64 };
const threads = config.grid * config.block;

const gpu = openEmulator(t, { checks: false });
const unchecked = await kernelsOf(gpu, 'repeatable.cu');
const checked = await kernelsOf(openEmulator(t), 'repeatable.cu');
const { module, run } = unchecked;

for (const [checks, { module, run }] of Object.entries({ off: unchecked, on: checked })) {
  t.test(`float atomics add in the order of the threads (checks ${checks})`, async (t) => {
    const [total, terms] = [new Float32Array(1), new Float32Array(threads)];
    await module.kernel('addsFloats').run(config, total, terms);
    const add = (a, b) => Math.fround(a + b);
    t.equal(total[0], terms.reduce(add));
    t.not(total[0], terms.reduceRight(add), 'the order matters');
  });

  t.test(`tickets are given in the order of the threads (checks ${checks})`, async (t) => {
    t.same(await run('takesTickets', config, 1 + threads), [threads, ...range(threads)]);
  });
}

t.test('output comes block by block', async (t) => {
  const { output } = await module.kernel('printsInOrder').inspect(config);
  t.equal(output, range(config.grid, (block) => `${block}.0 ${block}.32 `).join(''));
});

t.test('printf formats as C does, and never writes through %n', async (t) => {
  const text = Int8Array.from(Buffer.from('xyz'));
  const { output } = await module.kernel('formats').inspect({ grid: 1, block: 1 }, text);
  t.same(output.split('\n'), [
    '-1     2|ff   |-0003 -1 z %',
    '1.00 1.234568e+04 1e-05    7|xy|    ab',
    '(null) %n 10000000000 8',
    '',
  ]);
});

t.test('a block never sees what another left in shared or local memory', async (t) => {
  t.same(
    await run('readsLeftovers', { grid: 50, block: 32 }, 1600),
    range(1600, () => 0),
  );
});

t.test('buffers that come and go meanwhile do not disturb a kernel', async (t) => {
  let running = true;
  const tickets = run('takesTickets', { grid: 3000, block: 64 }, 1 + 3000 * 64);
  void tickets.finally(() => (running = false));
  const stream = gpu.stream();
  while (running) {
    gpu.pinned(u32, 1).dispose();
    await module.kernel('usesTheHeap').run({ grid: 1, block: 32, stream });
  }
  t.equal((await tickets).at(-1), 3000 * 64 - 1);
});

t.test('a long sleep takes real time, and the clock counts it alike in every block', async (t) => {
  const start = performance.now();
  const [first, second] = await run('sleeps', { grid: 2, block: 32 }, 2);
  t.ok(performance.now() - start >= 80);
  t.ok(first >= 1e8, `${first} cycles`);
  t.equal(second, first);
});
