#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>

namespace cg = cooperative_groups;

__global__ void tiles(unsigned* out) {
  const unsigned t = threadIdx.x;
  const auto block = cg::this_thread_block();
  out[t] = cg::inclusive_scan(cg::tiled_partition<8>(block), t);
  out[128 + t] = cg::reduce(cg::tiled_partition<64>(block), t, cg::plus<unsigned>());
  const auto labelled = cg::labeled_partition(cg::tiled_partition<32>(block), t % 3);
  out[256 + t] = cg::reduce(labelled, float(t), cg::greater<float>());
}

__device__ __noinline__ unsigned sumOver(cg::thread_group group, unsigned* scratch, unsigned value) {
  const unsigned rank = group.thread_rank();
  for (unsigned half = group.size() / 2; half > 0; half /= 2) {
    scratch[rank] = value;
    group.sync();
    if (rank < half) value += scratch[rank + half];
    group.sync();
  }
  return value;
}

__global__ void anyGroup(unsigned* out) {
  __shared__ unsigned scratch[64];
  const unsigned t = threadIdx.x;
  const auto block = cg::this_thread_block();
  const unsigned ofBlock = sumOver(block, scratch, t);
  const unsigned ofTile = sumOver(cg::tiled_partition(block, 16), scratch + t / 16 * 16, t);
  if (t == 0) out[4] = ofBlock;
  if (t % 16 == 0) out[t / 16] = ofTile;
}

__global__ void aggregatesAtomics(unsigned* out) {
  if (threadIdx.x % 3 != 0) return;
  const auto group = cg::coalesced_threads();
  unsigned first;
  if (group.thread_rank() == 0) first = atomicAdd(out, group.size());
  out[1 + group.shfl(first, 0) + group.thread_rank()] = 1;
}

__global__ void rotatesAcrossTheGrid(unsigned* out, unsigned rounds) {
  const auto grid = cg::this_grid();
  const unsigned i = grid.thread_rank();
  unsigned value = i;
  for (unsigned round = 0; round < rounds; round++) {
    out[i] = value;
    grid.sync();
    value = out[(i + blockDim.x) % grid.size()];
    grid.sync();
  }
  out[i] = value;
}

__global__ void copiesAsAGroup(unsigned* out, const unsigned* in) {
  __shared__ alignas(16) unsigned staged[128];
  const auto block = cg::this_thread_block();
  cg::memcpy_async(block, staged, in, sizeof staged);
  cg::wait(block);
  out[threadIdx.x] = staged[127 - threadIdx.x];
}

#pragma nv_diag_suppress static_var_with_dynamic_init

__global__ void copiesBehindABarrier(unsigned* out, const unsigned* in) {
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  __shared__ alignas(16) unsigned staged[64];
  const auto block = cg::this_thread_block();
  if (threadIdx.x == 0) init(&barrier, blockDim.x);
  block.sync();
  // The first size takes a bulk copy, and the second one copy for each thread.
  cuda::memcpy_async(block, staged, in, cuda::aligned_size_t<16>(sizeof staged), barrier);
  barrier.arrive_and_wait();
  const unsigned first = staged[63 - threadIdx.x];
  barrier.wait(barrier.arrive());
  cuda::memcpy_async(block, staged, in + 64, cuda::aligned_size_t<4>(sizeof staged), barrier);
  barrier.arrive_and_wait();
  out[threadIdx.x] = first + staged[63 - threadIdx.x];
}

__global__ void pipelines(unsigned* out, const unsigned* in) {
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  __shared__ unsigned stages[2][64];
  const auto block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  for (unsigned batch = 0, fetched = 0; batch < 4; batch++) {
    for (; fetched < 4 && fetched < batch + 2; fetched++) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], in + 64 * fetched, sizeof stages[0], pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    out[threadIdx.x] += stages[batch % 2][63 - threadIdx.x];
    pipeline.consumer_release();
  }
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> semaphore(1);

__global__ void usesStandardAtomics(unsigned* out) {
  semaphore.acquire();
  out[0]++;
  semaphore.release();
  cuda::atomic_ref<unsigned, cuda::thread_scope_device> flag(out[1]);
  cuda::atomic_ref<unsigned char>(*reinterpret_cast<unsigned char*>(out + 4)).fetch_add(1);
  if (threadIdx.x != 0) return;
  if (blockIdx.x == 1) {
    out[2] = 42;
    flag.store(1, cuda::memory_order_release);
    flag.notify_all();
  } else {
    flag.wait(0, cuda::memory_order_acquire);
    out[3] = out[2];
  }
}
