#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_radix_sort.cuh>
#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_reduce.cuh>
#include <cub/warp/warp_scan.cuh>

constexpr int threads = 96, items = 4;

// Loads a tile, lets `work` change it, and stores it.
template <class Algorithm, class Work>
__device__ void onTile(unsigned* out, const unsigned* in, Work work) {
  using Load = cub::BlockLoad<unsigned, threads, items, cub::BLOCK_LOAD_WARP_TRANSPOSE>;
  using Store = cub::BlockStore<unsigned, threads, items, cub::BLOCK_STORE_TRANSPOSE>;
  __shared__ union {
    typename Load::TempStorage load;
    typename Store::TempStorage store;
    typename Algorithm::TempStorage algorithm;
  } storage;
  unsigned tile[items];
  Load(storage.load).Load(in, tile);
  __syncthreads();
  work(Algorithm(storage.algorithm), tile);
  __syncthreads();
  Store(storage.store).Store(out, tile);
}

__global__ void radixSort(unsigned* out, const unsigned* in) {
  onTile<cub::BlockRadixSort<unsigned, threads, items>>(out, in, [](auto sort, auto& tile) { sort.Sort(tile); });
}

__global__ void mergeSort(unsigned* out, const unsigned* in) {
  __shared__ cub::BlockMergeSort<unsigned, 128, 3>::TempStorage storage;
  unsigned tile[3];
  cub::LoadDirectBlocked(threadIdx.x, in, tile);
  cub::BlockMergeSort<unsigned, 128, 3>(storage).Sort(tile, [](unsigned a, unsigned b) { return a < b; });
  cub::StoreDirectBlocked(threadIdx.x, out, tile);
}

__global__ void rakingScan(unsigned* out, const unsigned* in) {
  onTile<cub::BlockScan<unsigned, threads>>(out, in, [](auto scan, auto& tile) { scan.InclusiveSum(tile, tile); });
}

__global__ void reduce(unsigned* out, const unsigned* in) {
  using Reduce = cub::BlockReduce<double, threads>;
  __shared__ Reduce::TempStorage storage;
  const double total = Reduce(storage).Sum(in[threadIdx.x], 70);
  if (threadIdx.x == 0) *out = total;
}

__global__ void histogram(unsigned* out, const unsigned* in) {
  using Histogram = cub::BlockHistogram<unsigned char, threads, items, 16>;
  __shared__ Histogram::TempStorage storage;
  __shared__ unsigned counts[16];
  unsigned char tile[items];
  for (int i = 0; i < items; i++) tile[i] = in[threadIdx.x * items + i] % 16;
  Histogram(storage).Histogram(tile, counts);
  __syncthreads();
  if (threadIdx.x < 16) out[threadIdx.x] = counts[threadIdx.x];
}

// Seven lanes are no power of two, so CUB goes through shared memory.
__global__ void warps(unsigned* out, const unsigned* in) {
  __shared__ cub::WarpScan<unsigned, 8>::TempStorage scans[4];
  __shared__ cub::WarpReduce<unsigned, 7>::TempStorage reduction;
  const unsigned t = threadIdx.x;
  cub::WarpScan<unsigned, 8>(scans[t / 8]).ExclusiveSum(in[t], out[t]);
  if (t >= 7) return;
  const unsigned total = cub::WarpReduce<unsigned, 7>(reduction).Sum(in[t]);
  if (t == 0) out[32] = total;
}
