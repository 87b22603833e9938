// All pairs of points within a radius, in 2D or 3D, found with and without atomics in the pair loop.
import { f32, float2, float3, i32, ptr, scratch, shared, struct, u32, uint2 } from 'warpkit';
import type { Device } from 'warpkit';
import { kernelFile, randomFloats, runAsScript } from './tutorial.js';

const Scanning = shared('Scanning', { partial: scratch(u32) });

export interface Search {
  /** Indices of points, two for each pair. */
  readonly pairs: Uint32Array;
  readonly milliseconds: number;
}

/** `coordinates` holds `dimensions` numbers in [0, 1) for each point. */
export async function findPairs(
  gpu: Device,
  coordinates: Float32Array,
  dimensions: 2 | 3,
  radius: number,
): Promise<{ scanned: Search; atomic: Search }> {
  const Point = dimensions === 2 ? float2 : float3;
  const Cloud = struct('Cloud', {
    points: ptr(Point),
    ids: ptr(u32),
    starts: ptr(u32),
    count: u32,
    side: i32,
    radius: f32,
  });
  const module = await gpu.compileFile(kernelFile('07-cell-list.cu'), {
    types: [Cloud, Scanning],
    defines: { Point: Point.cpp },
  });
  const count = coordinates.length / dimensions;
  // More cells than points would only be empty.
  const side = Math.max(1, Math.floor(Math.min(1 / radius, count ** (1 / dimensions))));
  const each = { grid: Math.max(1, Math.ceil(count / 128)), block: 128 };
  const oneBlock = { grid: 1, block: 1024 };

  // A struct by value carries the buffers to every kernel.
  using unsorted = gpu.upload(coordinates);
  using places = gpu.alloc(u32, count);
  using points = gpu.alloc(Point, count);
  using ids = gpu.alloc(u32, count);
  using starts = gpu.zeros(u32, side ** dimensions + 1);
  const cloud = { points, ids, starts, count, side, radius };
  module.kernel('count_cells').launch(each, cloud, unsorted.as(Point), places);
  module.kernel('scan').launch(oneBlock, starts, starts.length - 1);
  module.kernel('fill_cells').launch(each, cloud, unsorted.as(Point), places);

  using firsts = gpu.alloc(u32, each.grid * each.block);
  using blockStarts = gpu.alloc(u32, each.grid + 1);
  const countPairs = (): void => {
    module.kernel('count_pairs').launch(each, cloud, firsts, blockStarts);
    module.kernel('scan').launch(oneBlock, blockStarts, each.grid);
  };
  countPairs();
  const [total] = await blockStarts.subarray(each.grid).read();

  using pairs = gpu.alloc(uint2, total);
  const measure = async (work: () => void): Promise<Search> => {
    pairs.as(u32).fill(0);
    const milliseconds = await gpu.time(work, { warmups: 1, repeats: 3 });
    return { milliseconds, pairs: await pairs.as(u32).read() };
  };
  const scanned = await measure(() => {
    countPairs();
    module.kernel('write_pairs').launch(each, cloud, firsts, blockStarts, pairs);
  });
  using used = gpu.alloc(u32, 1);
  const atomic = await measure(() => {
    used.fill(0);
    module.kernel('append_pairs').launch(each, cloud, used, pairs);
  });
  return { scanned, atomic };
}

runAsScript(module, async (gpu) => {
  const count = gpu.kind === 'cuda' ? 1_000_000 : 2000;
  for (const dimensions of [2, 3] as const) {
    const radius = (20 / count) ** (1 / dimensions);
    const { scanned, atomic } = await findPairs(
      gpu,
      randomFloats(count * dimensions),
      dimensions,
      radius,
    );
    console.log(
      `${count} points in ${dimensions}D have ${scanned.pairs.length / 2} pairs: ` +
        `${scanned.milliseconds.toFixed(2)} ms with no atomics, ${atomic.milliseconds.toFixed(2)} ms with them`,
    );
  }
});
