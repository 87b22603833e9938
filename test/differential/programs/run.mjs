// Runs whole kernels, each `name(const unsigned* in, unsigned* out)`. `in` holds random words and
// `out` starts zeroed.

import { readdirSync, readFileSync } from 'node:fs';
import { fingerprint } from '../fingerprint.mjs';
import { Random } from '../random.mjs';
import { randomKernel } from './random-kernel.mjs';

const INPUT_WORDS = 8192;
const RANDOM_KERNELS = 36;
const KERNELS_PER_MODULE = 9;

const here = new URL('.', import.meta.url);
const textOf = (file) => readFileSync(new URL(file, here), 'utf8');

/** Suite name -> file. */
export const PROGRAM_FILES = new Map(
  readdirSync(here)
    .filter((file) => file.endsWith('.cu'))
    .map((file) => [file.replace(/\.cu$/, ''), file]),
);

/** A comment above each kernel gives its launch. */
const LAUNCH =
  /\/\/ grid (\d+), block (\d+), (\d+) words(, cooperative)?\n.*? (\w+)\(const unsigned\* in/g;

/** Spacing and comments may change without a new recording. */
const codeOf = (source) => source.replace(/\/\/.*|\s+/g, '');

async function runSource(gpu, source, name, options = []) {
  const random = new Random('input');
  const input = Uint32Array.from({ length: INPUT_WORDS }, () => random.word());
  const module = await gpu.compile(source, {
    name,
    options,
    headers: { 'common.cuh': textOf('common.cuh') },
  });
  const rows = [];
  for (const [, grid, block, words, cooperative, kernel] of source.matchAll(LAUNCH)) {
    const out = new Uint32Array(Number(words));
    const config = { grid: Number(grid), block: Number(block), cooperative: Boolean(cooperative) };
    await module.kernel(kernel).run(config, input, out);
    rows.push({
      name: kernel,
      inputs: fingerprint(codeOf(source)),
      values: BigUint64Array.from(out, BigInt),
      describe: (i) => `out[${i}]`,
    });
  }
  if (rows.length !== source.split('__global__').length - 1) {
    throw new Error(`A kernel of ${name} lacks its "// grid G, block B, N words" comment.`);
  }
  return rows;
}

export const runFile = (gpu, file) => runSource(gpu, textOf(file), file);

export async function runRandomKernels(gpu, depth) {
  const modules = Array.from({ length: (RANDOM_KERNELS * depth) / KERNELS_PER_MODULE }, (_, m) => {
    const kernels = Array.from({ length: KERNELS_PER_MODULE }, (_, k) =>
      randomKernel(m * KERNELS_PER_MODULE + k),
    );
    // NVRTC makes jump tables only when asked.
    const options = m % 2 ? ['--jump-table-density=50'] : [];
    return runSource(
      gpu,
      ['#include "common.cuh"', ...kernels].join('\n'),
      `random-${m}.cu`,
      options,
    );
  });
  return (await Promise.all(modules)).flat();
}
