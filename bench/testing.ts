// What warpkit adds to a Jest file: loading, opening the emulator, a cached compile and a launch.
import { execFileSync } from 'node:child_process';
import { medians, milliseconds, type Suite } from './harness.js';
import { ScratchProject } from './scratch-project.js';

const emptyTest = `test('nothing', () => expect(1).toBe(1));`;

const kernelTest = `
const { testDevice } = require('warpkit/testing');
require('warpkit/jest');

test('reverse', async () => {
  const gpu = testDevice();
  const module = await gpu.compile(\`
    __global__ void reverse(float* values) {
      __shared__ float tile[64];
      tile[threadIdx.x] = values[threadIdx.x];
      __syncthreads();
      values[threadIdx.x] = tile[63 - threadIdx.x];
    }\`);
  const values = Float32Array.from({ length: 64 }, (_, i) => i);
  const expected = values.toReversed();
  expect(await module.kernel('reverse').inspect({ grid: 1, block: 64 }, values)).toHaveNoFindings();
  expect(values).toMatchArray(expected);
  gpu.close();
});`;

export const suite: Suite = {
  async run() {
    const project = new ScratchProject();
    const jest = (file: string): Promise<number> =>
      milliseconds(() =>
        execFileSync(process.execPath, ['node_modules/jest/bin/jest.js', file], {
          cwd: project.folder,
          env: { ...process.env, WARPKIT_DEVICE: 'emulator' },
          stdio: 'pipe',
        }),
      );
    try {
      project.write('empty.test.js', emptyTest);
      project.write('kernel.test.js', kernelTest);
      const { empty, kernel } = await medians(9, {
        empty: () => jest('empty.test.js'),
        kernel: () => jest('kernel.test.js'),
      });
      return [
        { name: 'Jest, a file with an empty test', unit: 'ms', value: empty },
        {
          name: 'Jest, added by a kernel test (warm cache)',
          unit: 'ms',
          value: kernel - empty,
          goal: { atMost: 300 },
        },
      ];
    } finally {
      project.remove();
    }
  },
};
