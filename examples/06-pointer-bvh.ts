// A tree of pointers, built by the CPU and walked by the GPU in the same memory, with no copy.
import { f32, float3, hostArray, i32, ptr, struct } from 'warpkit';
import type { Device, Infer, Ref } from 'warpkit';
import { kernelFile, randomFloats, runAsScript } from './tutorial.js';

const Sphere = struct('Sphere', { center: float3, radius: f32, id: i32 });
const Ray = struct('Ray', { origin: float3, direction: float3 });
const Node = struct('Node', {
  low: float3,
  high: float3,
  left: ptr(() => Node),
  right: ptr(() => Node),
  sphere: ptr(Sphere),
});

type Sphere = Infer<typeof Sphere>;
type Ray = Infer<typeof Ray>;
type Point = Infer<typeof float3>;

const AXES = ['x', 'y', 'z'] as const;

function corner(spheres: readonly Sphere[], side: -1 | 1): Point {
  const [x, y, z] = AXES.map((axis) =>
    spheres.reduce((most, s) => Math.max(most, side * s.center[axis] + s.radius), -Infinity),
  );
  return { x: side * x, y: side * y, z: side * z };
}

/** The `id` of the first sphere that each ray hits from outside, or -1. */
export async function castRays(
  gpu: Device,
  scene: readonly Sphere[],
  rays: readonly Ray[],
  memory: 'managed' | 'pinned',
): Promise<Int32Array> {
  const hits = new Int32Array(rays.length).fill(-1);
  if (scene.length === 0) return hits;
  const module = await gpu.compileFile(kernelFile('06-pointer-bvh.cu'), { types: [Node, Ray] });

  // Both kinds of memory have one address for the host and the device.
  using spheres = gpu[memory](Sphere, scene);
  using nodes = gpu[memory](Node, 2 * scene.length - 1);
  let used = 0;

  function build(indices: number[], depth: number): Ref<typeof Node> {
    const index = used++;
    const inside = indices.map((i) => scene[i]);
    const node = nodes.view.at(index);
    node.low = corner(inside, -1);
    node.high = corner(inside, 1);
    if (indices.length === 1) {
      node.sphere = spheres.ref(indices[0]);
    } else {
      const axis = AXES[depth % AXES.length];
      indices.sort((a, b) => scene[a].center[axis] - scene[b].center[axis]);
      node.left = build(indices.slice(0, indices.length >> 1), depth + 1);
      node.right = build(indices.slice(indices.length >> 1), depth + 1);
    }
    return nodes.ref(index);
  }
  const root = build([...scene.keys()], 0);

  await module
    .kernel('cast')
    .run({ threads: rays.length }, root, hostArray(Ray, rays), rays.length, hits);
  return hits;
}

export function randomSpheres(count: number): Sphere[] {
  const random = randomFloats(4 * count);
  return Array.from({ length: count }, (_, id) => {
    const [x, y, z, size] = random.subarray(4 * id);
    return { center: { x: 2 * x - 1, y: 2 * y - 1, z: z + 1 }, radius: 0.02 + size / 10, id };
  });
}

/** Rays from the origin through the cells of a screen. */
export function screenRays(width: number, height: number): Ray[] {
  return Array.from({ length: width * height }, (_, i) => {
    const [x, y] = [((i % width) + 0.5) / width, (Math.floor(i / width) + 0.5) / height];
    return { origin: { x: 0, y: 0, z: 0 }, direction: { x: 2 * x - 1, y: 2 * y - 1, z: 1 } };
  });
}

runAsScript(module, async (gpu) => {
  // Managed memory can hang a GPU that others share, so there it is used only when asked for.
  const memory =
    gpu.kind === 'emulator' || process.argv.includes('--managed') ? 'managed' : 'pinned';
  const [width, height] = [72, 30];
  const hits = await castRays(gpu, randomSpheres(150), screenRays(width, height), memory);
  const cells = Array.from(hits, (id) => (id < 0 ? ' ' : '#o+x%=*@'[id % 8])).join('');
  for (let y = 0; y < height; y++) console.log(cells.slice(y * width, (y + 1) * width));
  console.log(`The tree was in ${memory} memory.`);
});
