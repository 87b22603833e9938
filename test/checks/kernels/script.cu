// Does what a table says, so that a test can make up programs without compiling them.

enum Action { kRead, kWrite, kAdd, kSyncWarp, kSyncThreads };

template <class T>
__device__ void touch(unsigned action, unsigned char* at, unsigned char value, unsigned& sum) {
  T item;
  unsigned char bytes[sizeof(T)];
  if (action == kWrite) {
    for (unsigned char& byte : bytes) byte = value;
    memcpy(&item, bytes, sizeof item);
    *reinterpret_cast<T*>(at) = item;
  } else {
    item = *reinterpret_cast<T*>(at);
    memcpy(bytes, &item, sizeof item);
    for (unsigned char byte : bytes) sum = sum * 3 + byte;
  }
}

// A step is an action, a width, and for each thread an offset (negative to sit out) or a mask.
// A write fills its bytes with the thread's value for the step.
extern "C" __global__ void follow(const int* script, unsigned steps, bool inShared,
                                  const unsigned char* values, unsigned char* global,
                                  unsigned* sums) {
  __shared__ alignas(16) unsigned char shared[512];
  for (unsigned i = threadIdx.x; i < sizeof shared; i += blockDim.x) shared[i] = 0;
  __syncthreads();
  unsigned char* const memory = inShared ? shared : global;
  const unsigned threads = gridDim.x * blockDim.x, thread = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned sum = 0;
  for (unsigned step = 0; step < steps; step++, script += 2 + threads) {
    const int action = script[0], width = script[1], operand = script[2 + thread];
    const unsigned char value = values[step * threads + thread];
    if (action == kSyncThreads) {
      __syncthreads();
    } else if (action == kSyncWarp) {
      __syncwarp(operand);
    } else if (operand < 0) {
      continue;
    } else if (action == kAdd) {
      atomicAdd(reinterpret_cast<unsigned*>(memory + operand), 0x01010101 * value);
    } else if (width == 1) {
      touch<unsigned char>(action, memory + operand, value, sum);
    } else if (width == 2) {
      touch<unsigned short>(action, memory + operand, value, sum);
    } else if (width == 4) {
      touch<unsigned>(action, memory + operand, value, sum);
    } else {
      touch<uint4>(action, memory + operand, value, sum);
    }
  }
  sums[thread] = sum;
}
