constexpr unsigned whole = 0xffffffff;

__global__ void shuffles(unsigned* out) {
  const unsigned t = threadIdx.x;
  out[t] = __shfl_up_sync(whole, t, 3, 8);
  out[32 + t] = __shfl_down_sync(whole, t, 5, 16);
  out[64 + t] = __shfl_xor_sync(whole, t, 9);
  out[96 + t] = __shfl_sync(whole, double(t), 37 - t, 4);
}

__global__ void votes(unsigned* out) {
  const unsigned t = threadIdx.x;
  const unsigned half = t < 16 ? 0xffff : 0xffff0000;
  int same;
  out[t] = __ballot_sync(half, t % 3 == 0);
  out[32 + t] = __all_sync(half, t < 20) + 2 * __any_sync(half, t == 31) + 4 * __uni_sync(half, t > 15);
  out[64 + t] = __match_any_sync(whole, (t % 2ull) << 40);
  out[96 + t] = __match_all_sync(half, t < 16 ? 1 : t, &same);
  out[96 + t] += same;
}

__global__ void reduces(unsigned* out) {
  const int t = threadIdx.x;
  unsigned leader;
  asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }" : "=r"(leader));
  const unsigned results[] = {
      __reduce_add_sync(whole, unsigned(t)),     unsigned(__reduce_min_sync(whole, t - 5)),
      __reduce_min_sync(whole, unsigned(t - 5)), unsigned(__reduce_max_sync(whole, t - 5)),
      __reduce_or_sync(whole, 1u << t / 8),      __reduce_and_sync(whole, t | 64u),
      __reduce_xor_sync(whole, t == 3 ? 6u : 0), __reduce_add_sync(whole, leader)};
  if (t < 8) out[t] = results[t];
}

__global__ void meetsFromTwoBranches(unsigned* out) {
  const unsigned t = threadIdx.x;
  if (t % 2) {
    out[t] = __shfl_xor_sync(whole, t * t, 1);
  } else {
    out[32 + t] = 1;
    out[t] = __shfl_xor_sync(whole, t + 1000, 1) + 1;
  }
}

__global__ void returnsEarly(unsigned* out) {
  __shared__ unsigned values[128];
  const unsigned t = threadIdx.x;
  if (t >= 70) return;
  values[t] = t;
  __syncthreads();
  out[t] = values[69 - t];
}

__global__ void countsAtBarriers(unsigned* out) {
  const unsigned t = threadIdx.x;
  const unsigned count = __syncthreads_count(t % 3 == 0);
  const bool every = __syncthreads_and(t < 99), most = __syncthreads_and(t < 100);
  const bool one = __syncthreads_or(t == 77), none = __syncthreads_or(t == 100);
  out[t] = count * 10000 + every * 1000 + most * 100 + one * 10 + none;
}

// The last warp produces and the first consumes. The middle one takes no part.
__global__ void namedBarriers(unsigned* out) {
  __shared__ unsigned slot[32];
  const unsigned warp = threadIdx.x / 32, lane = threadIdx.x % 32;
  for (unsigned round = 0; round < 4; round++) {
    if (warp == 2) {
      if (round > 0) asm volatile("bar.sync 2, 64;" ::: "memory");
      slot[lane] = round * 100 + lane;
      asm volatile("bar.arrive 1, 64;" ::: "memory");
    } else if (warp == 0) {
      asm volatile("barrier.sync %0, %1;" ::"r"(1), "r"(64) : "memory");
      out[round * 32 + lane] = slot[31 - lane];
      if (round < 3) asm volatile("barrier.arrive 2, 64;" ::: "memory");
    }
  }
}

__global__ void locksInsideAWarp(unsigned* out) {
  while (atomicCAS(out, 0, 1) != 0) {
  }
  __threadfence();
  *static_cast<volatile unsigned*>(out + 1) += 1;
  __threadfence();
  atomicExch(out, 0);
}

// Each thread waits for the next one, so the order of the code is the worst there is.
__global__ void waitsForLaterThreads(unsigned* out) {
  __shared__ unsigned turn;
  if (threadIdx.x == 0) turn = blockDim.x - 1;
  __syncthreads();
  while (atomicAdd(&turn, 0) != threadIdx.x) __nanosleep(20);
  out[threadIdx.x] = atomicAdd(out + blockDim.x, 1);
  __threadfence_block();
  atomicSub(&turn, 1);
}

// A failed attempt changes the word and changes it back, so waiting looks like work.
__global__ void waitsByWriting(unsigned* out) {
  if (blockIdx.x == 1) {
    atomicAdd(out, 1 << 16);
    return;
  }
  while (atomicAdd(out, 1) < 1 << 16) atomicSub(out, 1);
  out[1] = 1;
}

// A chained scan: status[b] is one more than the total of the blocks up to b.
__global__ void waitsForEarlierBlocks(unsigned* status) {
  __shared__ unsigned block;
  if (threadIdx.x == 0) block = atomicAdd(status + gridDim.x, 1);
  __syncthreads();
  if (threadIdx.x != 0) return;
  volatile unsigned* seen = status;
  unsigned before = 1;
  while (block > 0 && (before = seen[block - 1]) == 0) {
  }
  seen[block] = before + block;
}

__global__ void waitsForAllBlocks(unsigned* out) {
  __shared__ bool everyone;
  if (threadIdx.x == 0) atomicAdd(out, 1);
  do {
    __syncthreads();
    if (threadIdx.x == 0) everyone = *static_cast<volatile unsigned*>(out) == gridDim.x;
    __syncthreads();
  } while (!everyone);
  if (threadIdx.x == 0) out[1 + blockIdx.x] = 1;
}

__global__ void waitsForTheClock(unsigned* out) {
  const long long start = clock64();
  while (clock64() - start < 100000) {
  }
  out[threadIdx.x] = 1;
}
