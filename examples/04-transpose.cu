// Moves one square through shared memory, so that both the reads and the writes of global memory
// run along rows. The price is reading the tile down its columns.
template <class Layout>
__global__ void transpose(const float* in, float* out, unsigned rows, unsigned cols, Layout s) {
  const auto tile = s.tile();
  const wk::Tile<const float> from(in, rows, cols);
  const wk::Tile<float> to(out, cols, rows);
  const unsigned top = blockIdx.y * tile.rows();
  const unsigned left = blockIdx.x * tile.cols();
  const unsigned x = threadIdx.x;

  for (unsigned y = threadIdx.y; y < tile.rows(); y += blockDim.y) {
    if (top + y < rows && left + x < cols) tile(y, x) = from(top + y, left + x);
  }
  __syncthreads();
  for (unsigned y = threadIdx.y; y < tile.cols(); y += blockDim.y) {
    if (left + y < cols && top + x < rows) to(left + y, top + x) = tile(x, y);
  }
}
