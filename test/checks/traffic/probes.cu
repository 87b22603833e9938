// Kernels whose memory traffic is counted both by Nsight Compute and by the emulator.

// In a probe, lane n of one warp accesses item items[n], or sits out if that is negative.
template <class T>
__device__ void load_shared(const int* items, unsigned* data) {
  __shared__ T tile[16384 / sizeof(T)];
  for (unsigned i = threadIdx.x; i < 4096; i += 32) reinterpret_cast<unsigned*>(tile)[i] = data[i];
  __syncthreads();
  const int item = items[threadIdx.x];
  if (item >= 0) reinterpret_cast<T*>(data)[threadIdx.x] = tile[item];
}

template <class T>
__device__ void store_shared(const int* items, unsigned* data) {
  __shared__ T tile[16384 / sizeof(T)];
  for (unsigned i = threadIdx.x; i < 4096; i += 32) reinterpret_cast<unsigned*>(tile)[i] = data[i];
  __syncthreads();
  const int item = items[threadIdx.x];
  if (item >= 0) tile[item] = reinterpret_cast<T*>(data)[item];
  __syncthreads();
  data[threadIdx.x] = reinterpret_cast<unsigned*>(tile)[threadIdx.x];
}

#define PROBE(name, body, T) \
  extern "C" __global__ void name(const int* items, unsigned* data) { body<T>(items, data); }

PROBE(load4, load_shared, unsigned)
PROBE(load8, load_shared, uint2)
PROBE(load16, load_shared, uint4)
PROBE(store4, store_shared, unsigned)
PROBE(store8, store_shared, uint2)
PROBE(store16, store_shared, uint4)

// Whole kernels, run by one warp too: on a GPU, warps that contend for a bank add to the count.
template <int kPitch, class T>
__device__ void transpose(T* data) {
  __shared__ T tile[32][kPitch];
#pragma unroll 1
  for (int row = 0; row < 32; row++) tile[row][threadIdx.x] = data[row * 32 + threadIdx.x];
  __syncthreads();
#pragma unroll 1
  for (int row = 0; row < 32; row++) data[row * 32 + threadIdx.x] = tile[threadIdx.x][row];
}

extern "C" __global__ void transpose_square(const int*, unsigned* data) { transpose<32>(data); }
extern "C" __global__ void transpose_padded(const int*, unsigned* data) { transpose<33>(data); }
extern "C" __global__ void transpose_doubles(const int*, unsigned* data) {
  transpose<32>(reinterpret_cast<double*>(data));
}

extern "C" __global__ void interleaved_sum(const int*, unsigned* data) {
  __shared__ unsigned sums[512];
  for (unsigned i = threadIdx.x; i < 512; i += 32) sums[i] = data[i];
#pragma unroll 1
  for (unsigned step = 1; step < 512; step *= 2) {
    __syncthreads();
#pragma unroll 1
    for (unsigned i = 2 * step * threadIdx.x; i < 512; i += 64 * step) sums[i] += sums[i + step];
  }
  if (threadIdx.x == 0) data[0] = sums[0];
}
