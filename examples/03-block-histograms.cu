#include <warpkit/block.cuh>

// Block b counts row b of `samples`, and writes its vector of counts to row b of `counts`.
__global__ void histograms(const float* samples, unsigned each, unsigned* counts, Counting s) {
  const wk::Span<unsigned> bins = s.bins();
  wk::block::zero(bins);
  for (float sample : wk::Tile<const float>(samples, gridDim.x, each).row(blockIdx.x).mine()) {
    if (sample >= 0 && sample < 1) atomicAdd(&bins[unsigned(double(sample) * bins.size())], 1);
  }
  // No __syncthreads() here: each wk::block call holds the barriers that it needs.
  wk::block::copy(wk::Tile<unsigned>(counts, gridDim.x, bins.size()).row(blockIdx.x), bins);
}
