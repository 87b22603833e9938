// The data on which warpkit's algorithms and CUB's are timed, and a checksum of what they give.
__device__ unsigned scramble(unsigned long long i) {
  i = (i + 1) * 0x9e3779b97f4a7c15ull;
  i = (i ^ i >> 30) * 0xbf58476d1ce4e5b9ull;
  i = (i ^ i >> 27) * 0x94d049bb133111ebull;
  return unsigned(i >> 32);
}

__global__ void fill_randomly(unsigned* words, unsigned count) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) words[i] = scramble(i);
}

// It depends on the order of the words.
__global__ void checksum(const unsigned* words, unsigned count, unsigned* sum) {
  unsigned own = 0;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    own += scramble((unsigned long long)i << 32 | words[i]);
  }
  atomicAdd(sum, own);
}
