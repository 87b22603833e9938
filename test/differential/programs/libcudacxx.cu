// libcu++'s atomics, barriers and pipelines.
#include <cuda/atomic>
#include <cuda/barrier>
#include <cuda/pipeline>
#include <cuda/semaphore>

#include "common.cuh"

template <class T, cuda::thread_scope kScope = cuda::thread_scope_device>
__device__ cuda::atomic_ref<T, kScope> atomicAt(unsigned* word) {
  return cuda::atomic_ref<T, kScope>(*reinterpret_cast<T*>(word));
}

// grid 4, block 96, 12 words
__global__ void commutingUpdates(const unsigned* in, unsigned* out) {
  const unsigned x = in[globalThread()];
  atomicAt<unsigned long long>(out).fetch_add(x * 0x10001ull, cuda::memory_order_relaxed);
  atomicAt<double>(out + 2).fetch_add(x);
  atomicAt<int>(out + 4).fetch_min(x, cuda::memory_order_acq_rel);
  atomicAt<unsigned, cuda::thread_scope_system>(out + 5).fetch_xor(x);
  atomicAt<unsigned>(out + 6).fetch_or(1u << x % 29, cuda::memory_order_release);
  atomicAt<float>(out + 7).fetch_add(x % 100);
  atomicAt<float>(out + 8).fetch_max(x);
  cuda::atomic_ref<unsigned short, cuda::thread_scope_device>(
      reinterpret_cast<unsigned short*>(out + 9)[x % 2])
      .fetch_add(x);
  const auto product = atomicAt<unsigned>(out + 10);
  unsigned seen = product.load(cuda::memory_order_relaxed);
  while (!product.compare_exchange_weak(seen, (seen + 1) * (x | 1) - 1)) {
  }
  atomicAt<unsigned>(out + 11).fetch_sub(x);
}

// Every lane of every warp takes the lock.
// grid 2, block 48, 3 words
__global__ void spinLock(const unsigned* in, unsigned* out) {
  const auto lock = atomicAt<unsigned>(out);
  while (lock.exchange(1, cuda::memory_order_acquire)) {
  }
  out[1] += in[globalThread()];
  out[2]++;
  lock.store(0, cuda::memory_order_release);
}

// Threads go strictly in turn, the highest first.
// grid 1, block 40, 1 words
__global__ void takingTurns(const unsigned* in, unsigned* out) {
  __shared__ unsigned next;
  if (threadIdx.x == 0) next = blockDim.x - 1;
  __syncthreads();
  const auto turn = atomicAt<unsigned, cuda::thread_scope_block>(&next);
  while (turn.load(cuda::memory_order_acquire) != threadIdx.x) {
  }
  out[0] = mix(out[0], in[threadIdx.x]);
  turn.store(threadIdx.x - 1, cuda::memory_order_release);
}

// Each block waits for the one that took the ticket before it.
// grid 6, block 32, 14 words
__global__ void chainOfBlocks(const unsigned* in, unsigned* out) {
  if (threadIdx.x != 0) return;
  const unsigned ticket = atomicAt<unsigned>(out + 13).fetch_add(1, cuda::memory_order_relaxed);
  if (ticket > 0) atomicAt<unsigned>(out + 6 + ticket).wait(0, cuda::memory_order_acquire);
  out[ticket] = mix(ticket > 0 ? out[ticket - 1] : 0, in[ticket]);
  atomicAt<unsigned>(out + 7 + ticket).store(1, cuda::memory_order_release);
}

__device__ cuda::binary_semaphore<cuda::thread_scope_device> gate(1);

// grid 2, block 8, 1 words
__global__ void semaphore(const unsigned* in, unsigned* out) {
  gate.acquire();
  out[0] += in[globalThread()];
  gate.release();
}

// grid 2, block 64, 128 words
__global__ void pipelined(const unsigned* in, unsigned* out) {
  __shared__ uint4 stages[2][64];
  const unsigned t = threadIdx.x;
  auto pipeline = cuda::make_pipeline();
  const auto fetch = [&](unsigned step) {
    pipeline.producer_acquire();
    cuda::memcpy_async(&stages[step % 2][t],
                       reinterpret_cast<const uint4*>(in) + 128 * step + globalThread(),
                       cuda::aligned_size_t<16>(16), pipeline);
    pipeline.producer_commit();
  };
  unsigned digest = 0;
  fetch(0);
  for (unsigned step = 0; step < 5; step++) {
    if (step < 4) fetch(step + 1);
    pipeline.consumer_wait();
    __syncthreads();
    digest = mix(digest, stages[step % 2][63 - t].x + stages[step % 2][t].w);
    __syncthreads();
    pipeline.consumer_release();
  }
  Column(out) << digest;
}

using BlockBarrier = cuda::barrier<cuda::thread_scope_block>;

__device__ BlockBarrier& blockBarrier() {
  __shared__ alignas(BlockBarrier) char bytes[sizeof(BlockBarrier)];
  BlockBarrier* barrier = reinterpret_cast<BlockBarrier*>(bytes);
  if (threadIdx.x == 0) init(barrier, blockDim.x);
  __syncthreads();
  return *barrier;
}

// grid 2, block 72, 144 words
__global__ void splitBarrier(const unsigned* in, unsigned* out) {
  __shared__ unsigned board[72];
  BlockBarrier& barrier = blockBarrier();
  unsigned x = in[globalThread()];
  for (unsigned round = 0; round < 3; round++) {
    board[threadIdx.x] = x;
    auto token = barrier.arrive();
    x = mix(x, round);
    barrier.wait(static_cast<decltype(token)&&>(token));
    x = mix(x, board[(threadIdx.x + 35) % 72]);
    barrier.arrive_and_wait();
  }
  Column(out) << x;
}

// grid 1, block 64, 64 words
__global__ void copyOnBarrier(const unsigned* in, unsigned* out) {
  __shared__ unsigned staged[64];
  BlockBarrier& barrier = blockBarrier();
  cuda::memcpy_async(&staged[threadIdx.x], &in[3 * threadIdx.x], cuda::aligned_size_t<4>(4),
                     barrier);
  barrier.arrive_and_wait();
  Column(out) << staged[63 - threadIdx.x];
}
