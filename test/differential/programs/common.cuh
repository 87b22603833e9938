// What the suite's kernels share.
#pragma once

constexpr unsigned kFullWarp = 0xffffffff;

__device__ inline unsigned globalThread() { return blockIdx.x * blockDim.x + threadIdx.x; }

// Folds a value into a digest that depends on the order.
__device__ inline unsigned mix(unsigned digest, unsigned value) {
  digest = (digest ^ value) * 0x9e3779b1;
  return digest ^ digest >> 15;
}

// Gives each thread a column of `out`, filled one row at a time.
class Column {
 public:
  __device__ explicit Column(unsigned* out) : next_(out + globalThread()) {}

  __device__ Column& operator<<(unsigned value) {
    *next_ = value;
    next_ += gridDim.x * blockDim.x;
    return *this;
  }

 private:
  unsigned* next_;
};

// The lanes that this thread's warp has; the last warp of a block may be short.
__device__ inline unsigned lanesOfWarp() {
  const unsigned count = blockDim.x - threadIdx.x / 32 * 32;
  return count < 32 ? (1u << count) - 1 : kFullWarp;
}

// `lane` if it is in `mask`, else the caller's own: a shuffle may read no other.
__device__ inline unsigned laneWithin(unsigned mask, unsigned lane) {
  return mask >> lane % 32 & 1 ? lane % 32 : threadIdx.x % 32;
}
