// The same work as bench/algorithms.ts, in CUB. Prints the median milliseconds of each piece, and a
// checksum of its result.
#include <thrust/iterator/transform_iterator.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cub/device/device_histogram.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>
#include <vector>

#include "../kernels/algorithm-data.cu"

namespace {

constexpr int kWords = 1 << 28, kRays = 1 << 25, kBins = 256;

struct Ray {
  float3 origin, direction;
  int bounces;
};

struct IsOdd {
  __device__ bool operator()(unsigned x) const { return x & 1; }
};

struct IsLive {
  __device__ bool operator()(const Ray& x) const { return x.bounces > 0; }
};

struct TopByte {
  __host__ __device__ unsigned char operator()(unsigned x) const { return x >> 24; }
};

void check(cudaError_t result) {
  if (result == cudaSuccess) return;
  std::fprintf(stderr, "%s\n", cudaGetErrorString(result));
  std::exit(1);
}

template <class T>
T* allocate(size_t length) {
  T* memory;
  check(cudaMalloc(&memory, length * sizeof(T)));
  return memory;
}

template <class T>
T read(const T* from) {
  T value;
  check(cudaMemcpy(&value, from, sizeof(T), cudaMemcpyDeviceToHost));
  return value;
}

// As gpu.time does it: all the rounds are queued before any is read. Scratch is allocated once.
template <class Work>
float milliseconds(Work work) {
  constexpr int kWarmups = 3, kRounds = kWarmups + 15;
  size_t bytes = 0;
  check(work(nullptr, bytes));
  void* const scratch = allocate<char>(bytes + 1);
  cudaEvent_t starts[kRounds], ends[kRounds];
  for (int i = 0; i < kRounds; i++) {
    check(cudaEventCreate(starts + i));
    check(cudaEventCreate(ends + i));
    check(cudaEventRecord(starts[i]));
    check(work(scratch, bytes));
    check(cudaEventRecord(ends[i]));
  }
  check(cudaDeviceSynchronize());
  std::vector<float> times(kRounds - kWarmups);
  for (int i = kWarmups; i < kRounds; i++) {
    check(cudaEventElapsedTime(&times[i - kWarmups], starts[i], ends[i]));
  }
  check(cudaFree(scratch));
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

int main() {
  unsigned* const in = allocate<unsigned>(kWords);
  unsigned* const out = allocate<unsigned>(kWords);
  unsigned* const sum = allocate<unsigned>(1);
  int* const kept = allocate<int>(1);
  fill_randomly<<<kWords / 256, 256>>>(in, kWords);

  const char* separator = "{";
  const auto report = [&](const char* name, float time, unsigned words) {
    check(cudaMemset(sum, 0, sizeof(unsigned)));
    checksum<<<1024, 256>>>(out, words, sum);
    std::printf("%s\"%s\": %g, \"%s checksum\": %u", separator, name, time, name, read(sum));
    separator = ", ";
  };

  float time = milliseconds([&](void* scratch, size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, in, out, kWords);
  });
  report("reduce", time, 1);

  time = milliseconds([&](void* scratch, size_t& bytes) {
    return cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, kWords);
  });
  report("scan", time, kWords);

  time = milliseconds([&](void* scratch, size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, in, out, kept, kWords, IsOdd{});
  });
  report("compact", time, read(kept));

  time = milliseconds([&](void* scratch, size_t& bytes) {
    return cub::DeviceSelect::If(scratch, bytes, reinterpret_cast<const Ray*>(in),
                                 reinterpret_cast<Ray*>(out), kept, kRays, IsLive{});
  });
  report("compact rays", time, read(kept) * (sizeof(Ray) / sizeof(unsigned)));

  time = milliseconds([&](void* scratch, size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, in, out, kWords);
  });
  report("sort", time, kWords);

  // CUB's counters have 32 bits here, which is its fastest form.
  time = milliseconds([&](void* scratch, size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, in, out, kBins + 1, 0ull, 1ull << 32,
                                               kWords);
  });
  // Even levels cost CUB a division for each sample, and bytes do not: take the faster way.
  time = std::min(time, milliseconds([&](void* scratch, size_t& bytes) {
                    return cub::DeviceHistogram::HistogramEven(
                        scratch, bytes, thrust::make_transform_iterator(in, TopByte{}), out,
                        kBins + 1, 0, kBins, kWords);
                  }));
  report("histogram", time, kBins);

  time = milliseconds([&](void* scratch, size_t& bytes) {
    return cub::DeviceHistogram::HistogramEven(scratch, bytes, reinterpret_cast<unsigned char*>(in),
                                               out, kBins + 1, 0, kBins, 4 * kWords);
  });
  report("histogram bytes", time, kBins);
  std::puts("}");
}
