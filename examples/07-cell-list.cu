#include <warpkit/block.cuh>
#include <warpkit/vector.cuh>

// Point is float2 or float3, and Cloud holds the buffers. Space is the unit square or cube, cut
// into `side` cells each way. A cell is at least `radius` wide, so neighbours lie in adjacent
// cells.

__device__ int3 cell_of(float3 p, int side) {
  return wk::clamp(int3{int(p.x * side), int(p.y * side), int(p.z * side)}, 0, side - 1);
}
__device__ int3 cell_of(float2 p, int side) { return cell_of(float3{p.x, p.y, 0}, side); }

__device__ unsigned number_of(int3 cell, int side) {
  return (cell.z * side + cell.y) * side + cell.x;
}

__device__ unsigned global_rank() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Sorting the points by cell takes one atomic for each point, to find its place in its cell.
__global__ void count_cells(Cloud cloud, const Point* points, unsigned* places) {
  const unsigned i = global_rank();
  if (i >= cloud.count) return;
  places[i] = atomicAdd(&cloud.starts[number_of(cell_of(points[i], cloud.side), cloud.side)], 1);
}

// Turns counts into starts, and puts their total after them.
__global__ void scan(unsigned* counts, unsigned length, Scanning s) {
  const unsigned total =
      wk::block::exclusive_scan_items(s.partial(), wk::Span(counts, length), 0, wk::Sum{});
  if (threadIdx.x == 0) counts[length] = total;
}

__global__ void fill_cells(Cloud cloud, const Point* points, const unsigned* places) {
  const unsigned i = global_rank();
  if (i >= cloud.count) return;
  const unsigned to =
      cloud.starts[number_of(cell_of(points[i], cloud.side), cloud.side)] + places[i];
  cloud.points[to] = points[i];
  cloud.ids[to] = i;
}

// The pair loop. Each pair is visited once, from its earlier point in sorted order. Cells that
// follow one another in x are one run of points.
template <class Visit>
__device__ void for_each_pair(const Cloud& cloud, unsigned i, Visit visit) {
  const Point point = cloud.points[i];
  const int3 cell = cell_of(point, cloud.side);
  const int3 low = wk::clamp(cell - 1, 0, cloud.side - 1);
  const int3 high = wk::clamp(cell + 1, 0, cloud.side - 1);
  const int last_z = sizeof(Point) == sizeof(float3) ? high.z : 0;
  for (int z = cell.z; z <= last_z; z++) {
    for (int y = low.y; y <= high.y; y++) {
      const unsigned begin = max(cloud.starts[number_of({low.x, y, z}, cloud.side)], i + 1);
      const unsigned end = cloud.starts[number_of({high.x, y, z}, cloud.side) + 1];
      for (unsigned j = begin; j < end; j++) {
        if (wk::length_squared(cloud.points[j] - point) < cloud.radius * cloud.radius) {
          visit(uint2{cloud.ids[i], cloud.ids[j]});
        }
      }
    }
  }
}

// With no atomics: count each point's pairs, scan the counts within each block and then over the
// blocks, and write from there.
__global__ void count_pairs(Cloud cloud, unsigned* firsts, unsigned* block_counts, Scanning s) {
  const unsigned i = global_rank();
  unsigned found = 0, in_block;
  if (i < cloud.count) for_each_pair(cloud, i, [&](uint2) { found++; });
  firsts[i] = wk::block::exclusive_scan(s.partial(), found, &in_block);
  if (threadIdx.x == 0) block_counts[blockIdx.x] = in_block;
}

__global__ void write_pairs(Cloud cloud, const unsigned* firsts, const unsigned* block_starts,
                            uint2* pairs) {
  const unsigned i = global_rank();
  if (i >= cloud.count) return;
  uint2* next = pairs + block_starts[blockIdx.x] + firsts[i];
  for_each_pair(cloud, i, [&](uint2 pair) { *next++ = pair; });
}

// With atomics: one pass, but every pair contends for one counter, and `pairs` must be sized by
// guess.
__global__ void append_pairs(Cloud cloud, unsigned* used, uint2* pairs) {
  const unsigned i = global_rank();
  if (i >= cloud.count) return;
  for_each_pair(cloud, i, [&](uint2 pair) { pairs[atomicAdd(used, 1)] = pair; });
}
