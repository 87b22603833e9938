// From the start of a process to its first result, with a warm compile cache.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { medians, type Suite } from './harness.js';
import { benchFile, peersOf } from './peers.js';

/** NaN if the program is missing or gives the wrong answer. */
async function secondsToResult(command: string, ...args: string[]): Promise<number> {
  const start = performance.now();
  let seconds = NaN;
  const child = spawn(command, args, { stdio: ['ignore', 'pipe', 'ignore'] });
  child.stdout.once('data', (text: Buffer) => {
    if (/"result": ?2/.test(text.toString())) seconds = (performance.now() - start) / 1000;
  });
  await once(child, 'close').catch(() => undefined);
  return seconds;
}

export const suite: Suite = {
  needsGpu: true,
  async run() {
    const { ours, cupy } = await medians(5, {
      ours: () => secondsToResult(process.execPath, join(__dirname, 'first-result.js')),
      cupy: () => secondsToResult('python3', benchFile('peers/runtime.py'), 'first-result'),
    });
    const peers = peersOf({ CuPy: cupy });
    return [
      {
        name: 'process start to first result',
        unit: 's',
        value: ours,
        peers,
        goal: { atMost: 0.7 },
      },
    ];
  },
};
