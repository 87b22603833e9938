// What each header of the kernel library adds to a compile.
import { randomUUID } from 'node:crypto';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { compile } from 'warpkit';
import { medians, milliseconds, type Suite } from './harness.js';

/** The comment makes each source new to the cache. */
function timeCompile(include: string): Promise<number> {
  const source = `${include}\n__global__ void empty() {}  // ${randomUUID()}`;
  return milliseconds(() => compile(source, { arch: 'sm_90' }));
}

export const suite: Suite = {
  async run() {
    const folder = join(__dirname, '..', '..', 'kernels', 'warpkit');
    const headers = readdirSync(folder).filter((name) => name.endsWith('.cuh'));
    const ms = await medians<string>(3, {
      none: () => timeCompile(''),
      ...Object.fromEntries(
        headers.map((name) => [name, () => timeCompile(`#include <warpkit/${name}>`)]),
      ),
    });
    const slowest = headers.reduce((a, b) => (ms[a] > ms[b] ? a : b));
    const name = `added to a compile by ${slowest}, the most`;
    return [{ name, unit: 'ms', value: ms[slowest] - ms.none, goal: { atMost: 150 } }];
  },
};
