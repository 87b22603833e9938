#include <warpkit/block.cuh>

__global__ void dot(const float* a, const float* b, unsigned count, double* total, Sums s) {
  double sum = 0;
  for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
    sum += static_cast<double>(a[i]) * b[i];
  }
  sum = wk::block::reduce(s.partial(), sum);
  if (threadIdx.x == 0) atomicAdd(total, sum);
}
