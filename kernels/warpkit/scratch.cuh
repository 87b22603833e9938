// The shared memory in which the wk::block algorithms pass values between warps.
#pragma once

#include <warpkit/span.cuh>

namespace wk {

// What a scratch(T) region gives: a slot for each warp. A slot holds a T or a 32-bit count, so it
// also serves algorithms on any smaller type.
template <class T>
class BlockScratch {
 public:
  struct alignas(alignof(T) > alignof(unsigned) ? alignof(T) : alignof(unsigned)) Slot {
    unsigned char bytes[sizeof(T)];
  };

  // For a kernel with no shared layout: `__shared__ wk::BlockScratch<T>::Storage storage;`.
  using Storage = Slot[kWarpSize];

  WK_DEVICE explicit BlockScratch(Span<Slot> slots) : slots_(slots) {}

  template <class U>
  WK_DEVICE U& slot(unsigned warp) const {
    static_assert(sizeof(U) <= sizeof(Slot) && alignof(U) <= alignof(Slot),
                  "This scratch region is for a smaller type: declare it as scratch(T) with the "
                  "type of the values.");
    return reinterpret_cast<U&>(slots_[warp]);
  }

 private:
  Span<Slot> slots_;
};

}  // namespace wk
