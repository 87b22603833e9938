// PTX that runs instruction forms, one case to a thread.

import { KINDS } from './operands.mjs';
import { BLOCK, kernelsFor, runKernels } from './run.mjs';

const registerType = (width) => (width === 1 ? '.pred' : `.b${width}`);

function load(name, width, slot) {
  const from = `[%in+${8 * slot}]`;
  if (width > 1) return `ld.global.b${width} ${name}, ${from};`;
  return `ld.global.b32 %word, ${from}; setp.ne.b32 ${name}, %word, 0;`;
}

function store(width) {
  if (width > 1) return `st.global.b${width} [%out], %d;`;
  return 'selp.b32 %word, 1, 0, %d; st.global.b32 [%out], %word;';
}

function step({ text, result }) {
  const { width } = KINDS[result];
  return `  { .reg ${registerType(width)} %d, %t;
    ${text};
    ${store(width)} add.u64 %out, %out, %row; }`;
}

function kernel({ name, sources, forms }) {
  const operands = sources.map((kind, slot) => {
    const { width } = KINDS[kind];
    const register = ['%a', '%b', '%c', '%e'][slot];
    return `  .reg ${registerType(width)} ${register}; ${load(register, width, slot)}`;
  });
  return `
.visible .entry ${name}(.param .u64 in, .param .u64 out, .param .u64 cells, .param .u32 count) {
  .shared .align 8 .b8 sharedCells[${8 * BLOCK}];
  .reg .pred %p;
  .reg .b16 %l, %h;
  .reg .b32 %i, %n, %s, %word;
  .reg .b64 %in, %out, %row, %g;
  ld.param.u64 %in, [in];
  ld.param.u64 %out, [out];
  ld.param.u64 %g, [cells];
  ld.param.u32 %n, [count];
  cvta.to.global.u64 %in, %in;
  cvta.to.global.u64 %out, %out;
  cvta.to.global.u64 %g, %g;
  mov.u32 %word, %tid.x;
  mov.u32 %s, sharedCells;
  mad.lo.u32 %s, %word, 8, %s;
  mov.u32 %i, %ctaid.x;
  mad.lo.u32 %i, %i, ${BLOCK}, %word;
  setp.ge.u32 %p, %i, %n;
  @%p ret;
  mad.wide.u32 %in, %i, ${8 * sources.length}, %in;
  mad.wide.u32 %out, %i, 8, %out;
  mad.wide.u32 %g, %i, 8, %g;
  mul.wide.u32 %row, %n, 8;
${operands.join('\n')}
${forms.map(step).join('\n')}
  ret;
}`;
}

export function ptxFor(kernels) {
  return ['.version 8.3', '.target sm_90', '.address_size 64', ...kernels.map(kernel), ''].join(
    '\n',
  );
}

export async function runInstructions(gpu, forms, depth) {
  const kernels = kernelsFor(forms);
  return runKernels(await gpu.load(ptxFor(kernels)), kernels, depth);
}
