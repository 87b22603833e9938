// Cooperative groups.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include "common.cuh"

namespace cg = cooperative_groups;

template <unsigned kSize>
__device__ unsigned onTile(unsigned x) {
  const auto tile = cg::tiled_partition<kSize>(cg::this_thread_block());
  unsigned digest = mix(tile.thread_rank(), tile.meta_group_rank());
  digest = mix(digest, cg::reduce(tile, x, cg::plus<unsigned>()));
  digest = mix(digest, __float_as_uint(cg::reduce(tile, float(x), cg::greater<float>())));
  digest = mix(digest, cg::inclusive_scan(tile, x));
  digest = mix(digest, cg::exclusive_scan(tile, x));
  digest = mix(digest, tile.shfl(x, 1));
  digest = mix(digest, tile.any(x % 16 == 0) + 2 * tile.all(x % 16 != 1));
  if constexpr (kSize <= 32) {
    digest = mix(digest, tile.shfl_up(x, 1) + tile.shfl_down(x, 2) * tile.shfl_xor(x, 1));
    digest = mix(digest, tile.ballot(x % 2) + tile.match_any(x % 3));
  }
  tile.sync();
  return digest;
}

// grid 1, block 128, 512 words
__global__ void tiles(const unsigned* in, unsigned* out) {
  const unsigned x = in[globalThread()];
  Column(out) << onTile<4>(x) << onTile<16>(x) << onTile<32>(x) << onTile<64>(x);
}

// grid 1, block 64, 384 words
__global__ void partitions(const unsigned* in, unsigned* out) {
  const unsigned x = in[globalThread()];
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const auto labelled = cg::labeled_partition(warp, x % 5);
  const auto half = cg::binary_partition(warp, x % 3 == 0);
  Column(out) << labelled.size() * 256 + labelled.thread_rank()
              << cg::reduce(labelled, x, cg::bit_xor<unsigned>()) << cg::inclusive_scan(labelled, x)
              << half.shfl(x, half.size() - 1) << half.ballot(x % 2)
              << unsigned(cg::reduce(half, 5ull * x, cg::plus<unsigned long long>()) >> 8);
}

// Which threads coalesce is open, but the slots that they are given must all differ.
// grid 3, block 80, 241 words
__global__ void aggregatedAppend(const unsigned* in, unsigned* out) {
  if (in[globalThread()] % 3 == 0) return;
  const cg::coalesced_group group = cg::coalesced_threads();
  unsigned first = 0;
  if (group.thread_rank() == 0) first = atomicAdd(&out[240], group.size());
  atomicAdd(&out[group.shfl(first, 0) + group.thread_rank()], 1);
}

// grid 2, block 64, 128 words
__global__ void asyncCopy(const unsigned* in, unsigned* out) {
  __shared__ alignas(16) unsigned staged[2][192];
  const cg::thread_block block = cg::this_thread_block();
  cg::memcpy_async(block, staged[0], in + 192 * blockIdx.x, sizeof staged[0]);
  cg::memcpy_async(block, staged[1], in + 1001, sizeof staged[1]);
  cg::wait(block);
  Column(out) << mix(staged[0][191 - 3 * threadIdx.x], staged[1][2 * threadIdx.x]);
}

// grid 4, block 64, 512 words, cooperative
__global__ void gridSync(const unsigned* in, unsigned* out) {
  const cg::grid_group grid = cg::this_grid();
  const unsigned t = grid.thread_rank();
  out[t] = in[t];
  for (unsigned round = 0; round < 4; round++) {
    grid.sync();
    const unsigned* from = out + round % 2 * 256;
    out[(round + 1) % 2 * 256 + t] = mix(from[t], from[(t * 37 + 100) % 256]);
  }
}
