// The suite's own machinery: a wrong bit must fail, and say where.

import t from 'tap';
import { FORMATS } from './instructions/formats.mjs';
import { approximately, eitherNaN } from './instructions/tolerance.mjs';
import { readRecording, writeRecording } from './recording.mjs';
import { mismatches } from './replay.mjs';

const row = (name, values, rest) => ({
  name,
  inputs: 'first',
  values: BigUint64Array.from(values),
  describe: (i) => `case ${i}`,
  ...rest,
});

const rows = [row('up', [1n, 2n ** 63n, 7n]), row('down', [1n, 2n ** 63n, 6n]), row('short', [9n])];
const folder = t.testdir();
writeRecording(folder, 'sample', { device: 'a card' }, rows, 4);
const recording = readRecording(folder, 'sample');

t.test('a recording gives back what was written', async (t) => {
  t.equal(recording.device, 'a card');
  for (const { name, values } of rows) t.strictSame(recording.rows.get(name).values, values);
  t.strictSame(mismatches(rows, recording), []);
});

t.test('a mismatch names the row, the case and both values', async (t) => {
  t.strictSame(mismatches([row('down', [1n, 2n ** 63n, 7n])], recording), [
    'down: 1 of 3 differ: case 2 gave 0x7, not 0x6',
  ]);
});

t.test('a new row, or one with new inputs, asks for a recording', async (t) => {
  const stale = [row('new', [9n]), row('short', [9n], { inputs: 'second' }), row('up', [1n])];
  t.match(mismatches(stale, recording), Array(3).fill(/record\.mjs/));
});

t.test('a tolerance stops at its bound, at a sign and at a NaN', async (t) => {
  const { infinity, sign } = FORMATS.f32;
  const one = FORMATS.f32.power(0);
  const close = (got, recorded) => approximately('f32', { ulps: 2 })([], got, recorded);
  t.ok(close(one + 2n, one));
  t.notOk(close(one + 3n, one));
  t.notOk(close(sign, 0n));
  t.notOk(close(infinity + 1n, infinity));
  t.notOk(approximately('f16x2', { ulps: 1 })([], 0x3c023c00n, 0x3c003c00n));

  const [first, second] = [1n, 2n].map((payload) => FORMATS.f64.infinity + payload);
  t.ok(eitherNaN([first, second], first, second));
  t.notOk(eitherNaN([first, 0n], first, second));
});
