// What a shared layout costs in a kernel.
import { deepStrictEqual } from 'node:assert';
import { array, f32, i32, perThread, shared, struct } from 'warpkit';
import { medians, type Suite } from './harness.js';
import { benchFile } from './peers.js';

const Vec3 = struct('Vec3', { x: f32, y: f32, z: f32 });
const Ray = struct('Ray', { origin: Vec3, direction: Vec3, bounces: i32 });
const RAYS = 2000;
const Scratch = shared('Scratch', { rays: array(Ray, RAYS), weights: perThread(f32) });

export const suite: Suite = {
  needsGpu: true,
  async run(gpu) {
    const file = benchFile('kernels/carving.cu');
    const layout = await gpu.compileFile(file, { types: [Scratch], defines: { RAYS } });
    const byHand = await gpu.compileFile(file, { types: [Ray], defines: { RAYS, BY_HAND: 1 } });
    const config = { grid: 16 * gpu.info.multiprocessors, block: 256 };
    const sharedBytes = Scratch.bytes({ block: config.block });
    const rays = gpu.upload(new Float32Array(7 * RAYS).map(Math.random)).as(Ray);
    const [a, b] = [0, 1].map(() => gpu.alloc(f32, config.grid * config.block));

    const { ours, theirs } = await medians(5, {
      ours: () => gpu.time(() => layout.kernel('kernel').launch(config, a, rays, 2000)),
      theirs: () =>
        gpu.time(() => byHand.kernel('kernel').launch({ ...config, sharedBytes }, b, rays, 2000)),
    });
    deepStrictEqual(await a.read(), await b.read());
    const peers = [{ name: 'hand-carved', value: theirs }];
    return [
      {
        name: 'a kernel on a shared layout',
        unit: 'ms',
        value: ours,
        peers,
        goal: { atMost: 1.02 },
      },
    ];
  },
};
