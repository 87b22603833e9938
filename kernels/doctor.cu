// What `warpkit doctor` runs. It takes an argument, shared memory, a barrier and an atomic.
__global__ void total(const unsigned* values, unsigned* sum) {
  __shared__ unsigned staged[64];
  staged[threadIdx.x] = values[threadIdx.x];
  __syncthreads();
  atomicAdd(sum, staged[63 - threadIdx.x]);
}
