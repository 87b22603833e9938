// One kernel that lives on shared memory, reached through a layout and through hand-carved
// pointers. Each thread adds up its neighbours' rays, round after round.
template <class Rays, class Weights>
__device__ void mix(float* out, const Ray* in, int rounds, Rays rays, Weights weights) {
  for (unsigned i = threadIdx.x; i < RAYS; i += blockDim.x) rays[i] = in[i];
  float sum = blockIdx.x;
  for (int round = 0; round < rounds; round++) {
    weights[threadIdx.x] = sum;
    __syncthreads();
    const Ray& ray = rays[(threadIdx.x + 31 * round) % RAYS];
    sum = weights[(threadIdx.x + round) & (blockDim.x - 1)] * ray.origin.x + ray.direction.y;
    __syncthreads();
  }
  out[blockIdx.x * blockDim.x + threadIdx.x] = sum;
}

#ifdef BY_HAND
__global__ void kernel(float* out, const Ray* in, int rounds) {
  extern __shared__ Ray rays[];
  mix(out, in, rounds, rays, reinterpret_cast<float*>(rays + RAYS));
}
#else
__global__ void kernel(float* out, const Ray* in, int rounds, Scratch s) {
  mix(out, in, rounds, s.rays(), s.weights());
}
#endif
