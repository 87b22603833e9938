// The emulator must refuse a form that it does not know, however like a known one it is.

import t from 'tap';
import { open } from 'warpkit';
import { ptxFor } from './instructions/ptx.mjs';
import { kernelsFor, runKernels } from './instructions/run.mjs';

const gpu = open({ device: 'emulator' });
t.teardown(() => gpu.close());

async function run(text) {
  const kernels = kernelsFor([{ text, result: 'i32', sources: ['i32', 'i32', 'i32'] }]);
  return runKernels(await gpu.load(ptxFor(kernels)), kernels, 1);
}

await t.resolves(run('fma.rn.f16x2 %d, %a, %b, %c'), 'a known form runs');

for (const text of [
  'fma.rn.oob.f16x2 %d, %a, %b, %c',
  'fma.f32 %d, %a, %b, %c',
  'fma.rz.f16x2 %d, %a, %b, %c',
  'add.rn.rz.f32 %d, %a, %b',
  'add.sat.u32 %d, %a, %b',
  'add.ftz.bf16x2 %d, %a, %b',
  'max.f32 %d, %a, %b, %c',
  'mul.s32 %d, %a, %b',
  'cvt.s32.f32 %d, %a',
  'cvt.rs.f16x2.f32 %d, %a, %b, %c',
  'vadd4.u32.u32.u32 %d, %a.b8210, %b, %c',
]) {
  const [opcode] = text.split(' ');
  await t.rejects(run(text), { code: 'UNSUPPORTED', message: new RegExp(opcode) }, text);
}
