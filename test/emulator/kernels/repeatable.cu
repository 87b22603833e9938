// Blocks take very different times, so that on several cores they would finish out of order.
__device__ float unevenWork() {
  float x = 1 + threadIdx.x + blockIdx.x * 0.37f;
  for (unsigned i = 0; i < blockIdx.x * 7919 % 13 * 40; i++) x = x * 0.999f + 0.1f;
  return x;
}

__global__ void addsFloats(float* total, float* terms) {
  const float x = unevenWork();
  terms[blockIdx.x * blockDim.x + threadIdx.x] = x;
  atomicAdd(total, x);
}

__global__ void takesTickets(unsigned* out) {
  if (unevenWork() > 0) out[1 + blockIdx.x * blockDim.x + threadIdx.x] = atomicAdd(out, 1);
}

__global__ void printsInOrder() {
  if (unevenWork() > 0 && threadIdx.x % 32 == 0) printf("%u.%u ", blockIdx.x, threadIdx.x);
}

__global__ void formats(const char* text) {
  printf("%d %5u|%-5x|%05lld %hhd %c %%\n", -1, 2u, 255, -3ll, 0x1ff, 'z');
  printf("%.2f %e %g %*d|%.*s|%6s\n", 1.005f, 12345.678, 1e-5, 4, 7, 2, text, "ab");
  printf("%s %n %llx %zu\n", static_cast<const char*>(nullptr), 1ull << 40, sizeof(double));
}

__global__ void readsLeftovers(unsigned* out) {
  __shared__ volatile unsigned common[32];
  volatile unsigned own[2];
  const unsigned t = threadIdx.x;
  out[blockIdx.x * 32 + t] = common[t] + own[t % 2];
  common[t] = own[t % 2] = 1 + blockIdx.x;
}

__global__ void usesTheHeap() {
  void* volatile piece = malloc(16);
  free(piece);
}

__global__ void sleeps(unsigned* out) {
  const long long start = clock64();
  for (int i = 0; i < 100; i++) __nanosleep(1000000);
  if (threadIdx.x == 0) out[blockIdx.x] = clock64() - start;
}
