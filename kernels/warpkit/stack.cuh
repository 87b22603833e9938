// A block's stack of pending work: in shared memory as far as it fits, and in global memory beyond.
#pragma once

#include <warpkit/span.cuh>

namespace wk {

// Any thread pushes at any time. The whole block pops together, one item for each thread:
//
//   wk::SpillStack<Ray> stack(s.rays(), s.top(), spill);
//   stack.push(first);
//   Ray ray;
//   while (unsigned count = stack.pop(ray)) {
//     if (wk::thread_rank() < count) trace(ray, stack);  // may push more
//   }
//
// The shared counter only ever counts pushes. Every thread keeps its own, equal, count of what has
// left the stack, which saves pop a third barrier, and is why a stack is passed by reference.
template <class T>
class SpillStack {
 public:
  // Called by the whole block. `spill` must be this block's alone, and may be empty.
  WK_DEVICE SpillStack(Span<T> items, unsigned& counter, Span<T> spill)
      : items_(items), spill_(spill), pushes_(counter) {
    __syncthreads();
    if (thread_rank() == 0) pushes_ = 0;
    __syncthreads();
  }
  WK_DEVICE SpillStack(Span<T> items, unsigned& counter)
      : SpillStack(items, counter, Span<T>(nullptr, 0)) {}

  SpillStack(const SpillStack&) = delete;
  SpillStack& operator=(const SpillStack&) = delete;

  WK_DEVICE unsigned capacity() const { return items_.size() + spill_.size(); }

  // False if the spill space is full too. The item is then not kept.
  WK_DEVICE bool push(const T& item) const {
    const unsigned index = atomicAdd(&pushes_, 1u) - gone_;
    if (index < items_.size()) {
      items_[index] = item;
    } else if (index < capacity()) {
      spill_[index - items_.size()] = item;
    }
    return index < capacity();
  }

  // Called by the whole block. Takes up to one item for each thread off the top, and tells every
  // thread how many that was. The threads whose rank is below that count have one in `item`.
  WK_DEVICE unsigned pop(T& item) {
    __syncthreads();
    const unsigned pushes = pushes_;
    const unsigned held = ::min(pushes - gone_, capacity());
    const unsigned count = ::min(held, thread_count());
    if (thread_rank() < count) {
      const unsigned index = held - count + thread_rank();
      if (index < items_.size()) {
        item = items_[index];
      } else {
        item = spill_[index - items_.size()];
      }
    }
    refused_ += pushes - gone_ - held;
    peak_ = ::max(peak_, held);
    left_ = held - count;
    gone_ = pushes - left_;
    __syncthreads();
    return count;
  }

  // These three stand as of the last pop, and are the same in every thread.
  WK_DEVICE unsigned size() const { return left_; }
  // The most items held at once. Past the size of the shared part, the stack has spilled.
  WK_DEVICE unsigned peak() const { return peak_; }
  // How many pushes returned false.
  WK_DEVICE unsigned refused() const { return refused_; }

 private:
  Span<T> items_;
  Span<T> spill_;
  unsigned& pushes_;
  unsigned gone_ = 0;
  unsigned left_ = 0;
  unsigned peak_ = 0;
  unsigned refused_ = 0;
};

}  // namespace wk
