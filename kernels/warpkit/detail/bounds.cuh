// Bounds checks for views: always on the emulator, and on a GPU when WARPKIT_BOUNDS_CHECKS is
// defined. Otherwise they compile to nothing.
#pragma once

#include <warpkit/base.cuh>

namespace wk::detail {

// Faults unless 0 <= index < length. `first` and `stride` let the report name the place.
template <class T>
WK_DEVICE void check_index([[maybe_unused]] long long index, [[maybe_unused]] long long length,
                           [[maybe_unused]] T* first, [[maybe_unused]] long long stride) {
#if defined(WARPKIT_EMULATOR)
  // The emulator reads this comment as an instruction.
  asm volatile("// wk:index %0, %1, %2, %3" ::"l"(index), "l"(length), "l"(first),
               "l"(stride * static_cast<long long>(sizeof(T))));
#elif defined(WARPKIT_BOUNDS_CHECKS)
  if (index < 0 || index >= length) {
    printf("warpkit: index %lld is outside a view of %lld, in block (%u, %u, %u), thread %u\n",
           index, length, blockIdx.x, blockIdx.y, blockIdx.z, thread_rank());
    __trap();
  }
#endif
}

// Faults unless the `count` items from `start` are among the `length` that there are.
template <class T>
WK_DEVICE void check_range(long long start, long long count, long long length, T* first,
                           long long stride) {
  if (count != 0) {
    check_index(start, length, first, stride);
    check_index(start + count - 1, length, first, stride);
  }
}

// Views count in 32 bits, which keeps their loops cheap. A longer one must not be cut in silence.
template <class Integer>
WK_DEVICE unsigned to_count(Integer count) {
  if constexpr (sizeof(Integer) > sizeof(unsigned)) {
    if (static_cast<unsigned long long>(count) > 0xffffffffull) __trap();
  }
  return static_cast<unsigned>(count);
}

}  // namespace wk::detail
