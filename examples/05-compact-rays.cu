#include <warpkit/block.cuh>

__device__ bool is_live(const Ray& ray) { return ray.bounces > 0; }

// The rays that this block looks after: one for each thread, or fewer in the last block.
__device__ wk::Span<const Ray> share_of(const Ray* rays, unsigned count) {
  const unsigned first = blockIdx.x * blockDim.x;
  return {rays + first, min(blockDim.x, count - first)};
}

__global__ void count_live(const Ray* rays, unsigned count, unsigned* counts) {
  const wk::Span<const Ray> share = share_of(rays, count);
  const int live = __syncthreads_count(threadIdx.x < share.size() && is_live(share[threadIdx.x]));
  if (threadIdx.x == 0) counts[blockIdx.x] = live;
}

// One block turns the counts into the places where each block's rays start.
__global__ void find_starts(unsigned* counts, unsigned blocks, unsigned* total, Staging s) {
  const unsigned sum =
      wk::block::exclusive_scan_items(s.partial(), wk::Span(counts, blocks), 0, wk::Sum{});
  if (threadIdx.x == 0) *total = sum;
}

// Closing the gaps in shared memory keeps both copies coalesced.
__global__ void move_live(const Ray* rays, unsigned count, const unsigned* starts, Ray* live,
                          Staging s) {
  const wk::Span<const Ray> share = share_of(rays, count);
  const wk::Span<Ray> staged = s.rays().first(share.size());
  wk::block::copy(staged, share);
  const unsigned kept = wk::block::compact_items(s.partial(), staged, staged, is_live);
  wk::block::copy(wk::Span(live + starts[blockIdx.x], kept), staged.first(kept));
}
