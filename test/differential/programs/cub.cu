// CUB's block and warp algorithms.
#include <cub/block/block_adjacent_difference.cuh>
#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_merge_sort.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

#include "common.cuh"

// Composing these is associative and does not commute.
struct Affine {
  unsigned scale, offset;
};

struct Compose {
  __device__ Affine operator()(Affine f, Affine g) const {
    return {f.scale * g.scale, f.offset * g.scale + g.offset};
  }
};

// An algorithm's shared memory. One for warps needs a copy for each group of threads.
template <class Algorithm, int kCopies = 1>
__device__ typename Algorithm::TempStorage& storage(unsigned index = 0) {
  __shared__ typename Algorithm::TempStorage all[kCopies];
  return all[index];
}

template <cub::BlockReduceAlgorithm kAlgorithm, class T>
__device__ T blockSum(T value) {
  using Reduce = cub::BlockReduce<T, 96, kAlgorithm>;
  const T sum = Reduce(storage<Reduce>()).Sum(value);
  return threadIdx.x == 0 ? sum : T{};
}

// grid 2, block 96, 960 words
__global__ void blockReduce(const unsigned* in, unsigned* out) {
  const unsigned x = in[globalThread()];
  using Partial = cub::BlockReduce<Affine, 96>;
  const Affine some = Partial(storage<Partial>()).Reduce({x | 1, x}, Compose{}, 71);
  Column(out) << blockSum<cub::BLOCK_REDUCE_RAKING>(x)
              << blockSum<cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY>(x)
              << __float_as_uint(blockSum<cub::BLOCK_REDUCE_WARP_REDUCTIONS>(float(x)))
              << __double2loint(blockSum<cub::BLOCK_REDUCE_WARP_REDUCTIONS>(1.0 / x))
              << (threadIdx.x == 0 ? some.offset : 0);
}

template <cub::BlockScanAlgorithm kAlgorithm>
__device__ unsigned scanned(unsigned x) {
  using Scan = cub::BlockScan<Affine, 100, kAlgorithm>;
  Affine items[2] = {{x | 1, x}, {3, ~x}}, total;
  Scan(storage<Scan>()).ExclusiveScan(items, items, Affine{1, 0}, Compose{}, total);
  return mix(mix(items[0].offset, items[1].scale), total.offset);
}

// grid 1, block 100, 400 words
__global__ void blockScan(const unsigned* in, unsigned* out) {
  const unsigned x = in[globalThread()];
  using Scan = cub::BlockScan<unsigned long long, 100>;
  unsigned long long sum;
  Scan(storage<Scan>()).InclusiveSum(x, sum);
  Column(out) << scanned<cub::BLOCK_SCAN_RAKING>(x) << scanned<cub::BLOCK_SCAN_RAKING_MEMOIZE>(x)
              << scanned<cub::BLOCK_SCAN_WARP_SCANS>(x) << unsigned(sum >> 8);
}

// grid 2, block 64, 512 words
__global__ void radixSort(const unsigned* in, unsigned* out) {
  using Load = cub::BlockLoad<unsigned, 64, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Sort = cub::BlockRadixSort<float, 64, 4, unsigned>;
  using Store = cub::BlockStore<unsigned, 64, 4, cub::BLOCK_STORE_TRANSPOSE>;
  unsigned values[4];
  float keys[4];
  Load(storage<Load>()).Load(in + 256 * blockIdx.x, values, 250, 7u);
  for (int i = 0; i < 4; i++) keys[i] = int(values[i]) / 0x1000000 * 0.25f;
  Sort(storage<Sort>()).SortDescending(keys, values);
  Store(storage<Store>()).Store(out + 256 * blockIdx.x, values);
}

// grid 1, block 64, 384 words
__global__ void mergeSort(const unsigned* in, unsigned* out) {
  using Block = cub::BlockMergeSort<unsigned, 64, 3>;
  using Warp = cub::WarpMergeSort<unsigned, 3, 16>;
  const auto byLowByte = [](unsigned a, unsigned b) { return a % 256 < b % 256; };
  const unsigned* mine = in + 3 * threadIdx.x;
  unsigned all[3] = {mine[0], mine[1], mine[2]}, some[3] = {mine[0], mine[1], mine[2]};
  Block(storage<Block>()).StableSort(all, byLowByte);
  Warp(storage<Warp, 4>(threadIdx.x / 16)).StableSort(some, byLowByte);
  Column(out) << all[0] << all[1] << all[2] << some[0] << some[1] << some[2];
}

template <cub::BlockHistogramAlgorithm kAlgorithm>
__device__ unsigned counted(unsigned x) {
  using Histogram = cub::BlockHistogram<unsigned char, 64, 4, 64, kAlgorithm>;
  __shared__ unsigned bins[64];
  unsigned char items[4];
  for (int i = 0; i < 4; i++) items[i] = x >> 8 * i & 63;
  Histogram(storage<Histogram>()).Histogram(items, bins);
  __syncthreads();
  return bins[threadIdx.x];
}

// grid 1, block 64, 256 words
__global__ void neighbours(const unsigned* in, unsigned* out) {
  using Edges = cub::BlockDiscontinuity<unsigned, 64>;
  using Steps = cub::BlockAdjacentDifference<unsigned, 64>;
  const unsigned x = in[threadIdx.x];
  unsigned items[2] = {x % 3, x / 3 % 3}, heads[2], steps[2];
  Edges(storage<Edges>()).FlagHeads(heads, items, [](unsigned a, unsigned b) { return a != b; });
  Steps(storage<Steps>()).SubtractLeft(items, steps, [](unsigned a, unsigned b) { return a - b; });
  Column(out) << heads[0] + 2 * heads[1] << mix(steps[0], steps[1])
              << counted<cub::BLOCK_HISTO_ATOMIC>(x) << counted<cub::BLOCK_HISTO_SORT>(x);
}

// grid 1, block 64, 384 words
__global__ void warpAlgorithms(const unsigned* in, unsigned* out) {
  using Whole = cub::WarpReduce<int>;
  using Eighth = cub::WarpReduce<float, 8>;
  using Scan = cub::WarpScan<unsigned, 16>;
  using OddScan = cub::WarpScan<unsigned, 7>;
  const unsigned t = threadIdx.x, x = in[t];
  const bool head = x % 5 == 0 || t % 32 == 0;
  const int sum = Whole(storage<Whole, 2>(t / 32)).Sum(int(x) >> 8);
  __syncwarp();
  const int segment = Whole(storage<Whole, 2>(t / 32)).HeadSegmentedSum(int(x) >> 8, head);
  const float eighth = Eighth(storage<Eighth, 8>(t / 8)).Sum(float(x));
  unsigned before, total, odd = 0;
  Scan(storage<Scan, 4>(t / 16)).ExclusiveSum(x, before, total);
  if (t % 32 < 7) OddScan(storage<OddScan, 2>(t / 32)).InclusiveSum(x, odd);
  Column(out) << (t % 32 ? 0 : sum) << (head ? segment : 0) << (t % 8 ? 0 : __float_as_uint(eighth))
              << before << total << odd;
}
