// Runs forms on their operands. Forms with the same kinds of source share a kernel:
//
//   name(const u64* in, u64* out, u64* cells, u32 count)
//
// Thread i reads its operands from `in[i * sources ..]` and writes form f's result to
// `out[f * count + i]`. `cells[i]` is its own to use.

import { ptr, u32, u64 } from 'warpkit';
import { fingerprint } from '../fingerprint.mjs';
import { casesFor } from './operands.mjs';

export const BLOCK = 128;

/** `{ name, sources, forms }` for each kernel. */
export function kernelsFor(forms) {
  const kernels = new Map();
  for (const form of forms) {
    const name = `on_${form.sources.join('_')}`;
    if (!kernels.has(name)) kernels.set(name, { name, sources: form.sources, forms: [] });
    kernels.get(name).forms.push(form);
  }
  return [...kernels.values()];
}

export async function runKernels(module, kernels, depth) {
  const rows = [];
  for (const { name, sources, forms } of kernels) {
    const cases = casesFor(sources, depth);
    const count = cases.length;
    const operands = BigUint64Array.from(cases.flat());
    const out = new BigUint64Array(forms.length * count);
    await module
      .kernel(name, [ptr(u64), ptr(u64), ptr(u64), u32])
      .run({ threads: count, block: BLOCK }, operands, out, new BigUint64Array(count), count);
    const inputs = fingerprint(operands);
    rows.push(
      ...forms.map(({ text, result, accepts }, f) => ({
        name: `${text} (${result} <- ${sources.join(' ')})`,
        inputs,
        values: out.subarray(f * count, (f + 1) * count),
        describe: (i) => cases[i].map((x) => `0x${x.toString(16)}`).join(', '),
        accepts: accepts && ((i, got, recorded) => accepts(cases[i], got, recorded)),
      })),
    );
  }
  return rows;
}
