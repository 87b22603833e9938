// Reading a whole array when the order does not matter.
#pragma once

#include <algorithms/common.cuh>

namespace wk::algorithms {

template <class T, class F>
WK_DEVICE void visit_vector(const uint4& vector, F f) {
  constexpr unsigned kCount = sizeof(uint4) / sizeof(T);
  const auto items = bit_cast<Row<T, kCount>>(vector);
#pragma unroll
  for (unsigned i = 0; i < kCount; i++) f(items[i]);
}

template <class T, class F>
WK_DEVICE void visit_in_vectors(const T* __restrict__ items, u64 length, F f) {
  constexpr unsigned kPerVector = sizeof(uint4) / sizeof(T);
  constexpr unsigned kPerRound = kThreads * kItems;
  const unsigned head = count_from<u64>(0, length, -address_of(items) % sizeof(uint4) / sizeof(T));
  const uint4* const vectors = reinterpret_cast<const uint4*>(items + head);
  const u64 count = (length - head) / kPerVector;

  u64 first = u64(blockIdx.x) * kPerRound;
  for (; first + kPerRound <= count; first += u64(gridDim.x) * kPerRound) {
    uint4 loaded[kItems];
#pragma unroll
    for (unsigned i = 0; i < kItems; i++) loaded[i] = vectors[first + threadIdx.x + i * kThreads];
#pragma unroll
    for (unsigned i = 0; i < kItems; i++) visit_vector<T>(loaded[i], f);
  }
  for (u64 i = first + threadIdx.x; i < count; i += kThreads) visit_vector<T>(uint4(vectors[i]), f);

  if (blockIdx.x > 0) return;
  const u64 edge = threadIdx.x < head ? threadIdx.x : count * kPerVector + threadIdx.x;
  if (edge < length) f(items[edge]);
}

// Between them, the threads of the grid call f once for each item.
template <class T, class F>
WK_DEVICE void visit(const T* __restrict__ items, u64 length, F f) {
  if constexpr (sizeof(uint4) % sizeof(T) == 0) {
    if (alignof(T) == sizeof(T) || address_of(items) % sizeof(T) == 0) {
      return visit_in_vectors(items, length, f);
    }
  }
  for (u64 i = grid_rank(); i < length; i += grid_size()) f(items[i]);
}

}  // namespace wk::algorithms
