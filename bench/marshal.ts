// Objects to bytes and back, beside the loops that one would write by hand for this one struct.
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { f32, hostArray, i32, struct, type Infer } from 'warpkit';
import { medians, milliseconds, type Figure, type Suite } from './harness.js';

const Vec3 = struct('Vec3', { x: f32, y: f32, z: f32 });
const Ray = struct('Ray', { origin: Vec3, direction: Vec3, bounces: i32 });
type Ray = Infer<typeof Ray>;

const COUNT = 1_000_000;
const ROUNDS = 7;
const WORDS = Ray.size / 4;

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc') as () => void;

function writeByHand(rays: readonly Ray[]): ArrayBuffer {
  const buffer = new ArrayBuffer(rays.length * Ray.size);
  const [floats, ints] = [new Float32Array(buffer), new Int32Array(buffer)];
  for (let i = 0, at = 0; i < rays.length; i++, at += WORDS) {
    const { origin, direction, bounces } = rays[i];
    floats[at] = origin.x;
    floats[at + 1] = origin.y;
    floats[at + 2] = origin.z;
    floats[at + 3] = direction.x;
    floats[at + 4] = direction.y;
    floats[at + 5] = direction.z;
    ints[at + 6] = bounces;
  }
  return buffer;
}

function readByHand(buffer: ArrayBufferLike): Ray[] {
  const [floats, ints] = [new Float32Array(buffer), new Int32Array(buffer)];
  const rays = new Array<Ray>(buffer.byteLength / Ray.size);
  for (let i = 0, at = 0; i < rays.length; i++, at += WORDS) {
    rays[i] = {
      origin: { x: floats[at], y: floats[at + 1], z: floats[at + 2] },
      direction: { x: floats[at + 3], y: floats[at + 4], z: floats[at + 5] },
      bounces: ints[at + 6],
    };
  }
  return rays;
}

function makeRays(length: number): Ray[] {
  return Array.from({ length }, (_, i) => ({
    origin: { x: i + 0.5, y: Math.sin(i), z: Math.cos(i) },
    direction: { x: 0.25, y: 1 / (i + 2), z: -0.5 },
    bounces: i % 7,
  }));
}

/** From a collected heap each time, or one side would pay for the other's garbage. */
function timed(work: () => unknown): () => Promise<number> {
  return () => {
    collectGarbage();
    return milliseconds(work);
  };
}

async function compare(name: string, ours: () => unknown, byHand: () => unknown): Promise<Figure> {
  const ms = await medians(ROUNDS, { ours: timed(ours), byHand: timed(byHand) });
  return { name, unit: 'ms', value: ms.ours, peers: [{ name: 'by hand', value: ms.byHand }] };
}

/** What the packed rays and the objects read back from them hold on to, for each ray. */
function bytesPerRay(rays: readonly Ray[]): number {
  const used = (): number => {
    // The second collection waits for the first one's freeing of array buffers.
    collectGarbage();
    collectGarbage();
    const { heapUsed, arrayBuffers } = process.memoryUsage();
    return heapUsed + arrayBuffers;
  };
  const before = used();
  const packed = hostArray(Ray, rays);
  const back = packed.toArray();
  return (used() - before) / Math.min(packed.length, back.length);
}

export const suite: Suite = {
  async run() {
    const rays = makeRays(COUNT);
    const packed = hostArray(Ray, rays);
    const roundTrip = await compare(
      'a million Rays, from objects and back',
      () => hostArray(Ray, rays).toArray(),
      () => readByHand(writeByHand(rays)),
    );
    return [
      { ...roundTrip, goal: { atMost: 1.25 } },
      await compare(
        '  from objects',
        () => hostArray(Ray, rays),
        () => writeByHand(rays),
      ),
      await compare(
        '  to objects',
        () => packed.toArray(),
        () => readByHand(packed.bytes.buffer),
      ),
      {
        name: 'memory for each of a million Rays',
        unit: 'bytes',
        value: bytesPerRay(rays),
        peers: [{ name: 'of 100,000', value: bytesPerRay(rays.slice(0, COUNT / 10)) }],
      },
    ];
  },
};
