#include <warpkit/block.cuh>
#include <warpkit/random.cuh>

// `throws` has 16 bits like the tally, so a launch that could overflow the tally is refused.
__global__ void throw_darts(unsigned long long seed, unsigned short throws,
                            unsigned long long* hits, Darts s) {
  wk::Philox random(seed, blockIdx.x * blockDim.x + threadIdx.x);
  unsigned short& tally = s.tally().mine()[0];
  tally = 0;
  for (unsigned i = 0; i < throws; i++) {
    // A point in a square of side 2^31. In integers, every device counts the very same hits.
    const unsigned long long x = random.next() >> 1;
    const unsigned long long y = random.next() >> 1;
    if (x * x + y * y < 1ull << 62) tally++;
  }
  // The block's total needs more than 16 bits, so widen first.
  const unsigned total = wk::block::reduce(s.partial(), static_cast<unsigned>(tally));
  if (threadIdx.x == 0) atomicAdd(hits, total);
}
