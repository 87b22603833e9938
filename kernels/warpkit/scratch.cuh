// The shared memory in which the wk::block algorithms pass values between warps.
#pragma once

#include <warpkit/span.cuh>

namespace wk {

// What a scratch(T) region gives: two cells for each warp. A cell holds a T, or the 16 bytes that
// one instruction moves, so it also serves algorithms on any smaller type.
template <class T>
class BlockScratch {
  struct alignas(alignof(T) > 16 ? alignof(T) : 16) Cell {
    unsigned char bytes[sizeof(T)];
  };

 public:
  struct Slot {
    Cell cells[2];
  };

  // For a kernel with no shared layout: `__shared__ wk::BlockScratch<T>::Storage storage;`.
  using Storage = Slot[kWarpSize];

  WK_DEVICE explicit BlockScratch(Span<Slot> slots) : slots_(slots) {}

  // Two arrays that never overlap, whatever U is, each with an item for each warp.
  template <class U>
  WK_DEVICE Span<U> partials() const {
    return half<U>(0);
  }
  template <class U>
  WK_DEVICE Span<U> results() const {
    return half<U>(slots_.size());
  }

 private:
  template <class U>
  WK_DEVICE Span<U> half(unsigned first_cell) const {
    static_assert(sizeof(U) <= sizeof(Cell) && alignof(U) <= alignof(Cell),
                  "This scratch region is for a smaller type: declare it as scratch(T) with the "
                  "type of the values.");
    Cell* cells = reinterpret_cast<Cell*>(slots_.data());
    return {reinterpret_cast<U*>(cells + first_cell), slots_.size()};
  }

  Span<Slot> slots_;
};

}  // namespace wk
