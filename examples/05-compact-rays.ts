// Structs, buffers and several launches: dropping dead rays, in order and with no atomics.
// This shows the parts. For real work, `compact` in warpkit/algorithms does it in one pass.
import { f32, hostArray, i32, perThread, scratch, shared, struct, u32 } from 'warpkit';
import type { Device, HostArray } from 'warpkit';
import { kernelFile, randomFloats, runAsScript } from './tutorial.js';

const Vec3 = struct('Vec3', { x: f32, y: f32, z: f32 });
export const Ray = struct('Ray', { origin: Vec3, direction: Vec3, bounces: i32 });
const Staging = shared('Staging', { rays: perThread(Ray), partial: scratch(u32) });

type Rays = HostArray<typeof Ray>;

export async function liveRays(gpu: Device, all: Rays): Promise<Rays> {
  const module = await gpu.compileFile(kernelFile('05-compact-rays.cu'), { types: [Staging] });
  const each = { threads: all.length, block: 256 };
  const blocks = Math.ceil(each.threads / each.block);

  using rays = gpu.upload(all);
  using starts = gpu.alloc(u32, blocks);
  const total = new Uint32Array(1);
  // `launch` only queues. Work runs in order, so waiting for the last of it waits for all.
  module.kernel('count_live').launch(each, rays, rays.length, starts);
  await module.kernel('find_starts').run({ grid: 1, block: 256 }, starts, blocks, total);

  using live = gpu.alloc(Ray, total[0]);
  module.kernel('move_live').launch(each, rays, rays.length, starts, live);
  return await live.read();
}

runAsScript(module, async (gpu) => {
  const rays = hostArray(Ray, 100_000);
  rays.setColumns({
    direction: randomFloats(3 * rays.length),
    bounces: Int32Array.from(randomFloats(rays.length, 2), (x) => x * 3),
  });
  const live = await liveRays(gpu, rays);
  console.log(`${live.length} of ${rays.length} rays are live. The first is`, live.get(0));
});
