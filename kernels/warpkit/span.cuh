// Span: a view of items in shared or global memory. It owns nothing, and is passed by value.
#pragma once

#include <warpkit/detail/bounds.cuh>
#include <warpkit/operators.cuh>

namespace wk {

// An extent that is known only at run time.
constexpr unsigned kDynamic = ~0u;

template <class T, unsigned Rows = kDynamic, unsigned Cols = kDynamic>
class Tile;

template <class T>
class Slice;

namespace detail {

// Steps through a view by index, so that it needs no address past the end.
template <class View>
struct Cursor {
  View view;
  unsigned index;
  unsigned step;

  WK_DEVICE decltype(auto) operator*() const { return view[index]; }
  WK_DEVICE Cursor& operator++() { return index += step, *this; }
  // A step can carry the index past the end, so reaching the end is not equality.
  WK_DEVICE bool operator!=(const Cursor& end) const { return index < end.index; }
  WK_DEVICE bool operator==(const Cursor& end) const { return index >= end.index; }
};

}  // namespace detail

template <class T, unsigned N = kDynamic>
class Span {
 public:
  using Item = T;

  template <class Integer>
  WK_DEVICE Span(T* data, Integer size, unsigned stride = 1)
      : data_(data), size_(detail::to_count(size)), stride_(stride) {
    if constexpr (N != kDynamic) detail::check_range(0, N, size_, data_, stride_);
  }

  template <unsigned M, detail::enable_if<N == kDynamic || N == M> = 0>
  WK_DEVICE Span(T (&items)[M]) : Span(items, M) {}

  // Adds const, or forgets that the size is a constant.
  template <class U, unsigned M,
            detail::enable_if<detail::one_of<T, U, const U> && (N == kDynamic || N == M)> = 0>
  WK_DEVICE Span(Span<U, M> other) : Span(other.data(), other.size(), other.stride()) {}

  WK_DEVICE constexpr unsigned size() const { return N == kDynamic ? size_ : N; }
  WK_DEVICE constexpr bool empty() const { return size() == 0; }
  WK_DEVICE T* data() const { return data_; }
  // In items, from one to the next.
  WK_DEVICE unsigned stride() const { return stride_; }

  WK_DEVICE T& operator[](long long index) const {
    detail::check_index(index, size(), data_, stride_);
    return data_[index * stride_];
  }

  WK_DEVICE detail::Cursor<Span> begin() const { return {*this, 0, 1}; }
  WK_DEVICE detail::Cursor<Span> end() const { return {*this, size(), 1}; }

  WK_DEVICE Span<T> subspan(unsigned start, unsigned count) const {
    detail::check_range(start, count, size(), data_, stride_);
    return {data_ + static_cast<long long>(start) * stride_, count, stride_};
  }
  WK_DEVICE Span<T> subspan(unsigned start) const { return subspan(start, size() - start); }
  WK_DEVICE Span<T> first(unsigned count) const { return subspan(0, count); }
  WK_DEVICE Span<T> last(unsigned count) const { return subspan(size() - count, count); }

  // Items 0, step, 2 * step and so on.
  WK_DEVICE Span<T> every(unsigned step) const {
    return {data_, empty() ? 0 : (size() - 1) / step + 1, stride_ * step};
  }

  // The first rows * cols items as a matrix, row by row. Needs <warpkit/tile.cuh>.
  WK_DEVICE Tile<T> reshape(unsigned rows, unsigned cols) const {
    detail::check_range(0, static_cast<long long>(rows) * cols, size(), data_, stride_);
    return {data_, rows, cols, cols * stride_, stride_};
  }

  // This thread's share: items t, t + threads, t + 2 * threads and so on. Neighbouring threads
  // touch neighbouring items, which coalesces and is free of bank conflicts.
  WK_DEVICE Slice<T> mine() const { return {*this, thread_rank(), thread_count()}; }

  // This warp's share of a perWarp region: one of as many equal runs as there are warps.
  WK_DEVICE Span<T> my_warp() const {
    const unsigned each = size() / warp_count();
    return subspan(warp_rank() * each, each);
  }

 private:
  T* data_;
  unsigned size_;
  unsigned stride_;
};

template <class T, unsigned N>
__device__ Span(T (&)[N])->Span<T, N>;

// The items that one thread has to itself. Only a Slice has fill, map and reduce as methods: they
// involve no other thread and no barrier. For a whole Span, use wk::block or wk::warp.
template <class T>
class Slice {
 public:
  using Value = detail::plain<T>;

  WK_DEVICE Slice(Span<T> whole, unsigned start, unsigned step)
      : whole_(whole), start_(start), step_(step) {}

  WK_DEVICE bool empty() const { return start_ >= whole_.size(); }
  WK_DEVICE unsigned size() const { return empty() ? 0 : (whole_.size() - start_ - 1) / step_ + 1; }
  WK_DEVICE T& operator[](long long index) const { return whole_[start_ + index * step_]; }

  WK_DEVICE detail::Cursor<Span<T>> begin() const { return {whole_, start_, step_}; }
  WK_DEVICE detail::Cursor<Span<T>> end() const { return {whole_, whole_.size(), step_}; }

  WK_DEVICE void fill(const Value& value) const {
    for (T& item : *this) item = value;
  }

  // Replaces each item with f(item).
  template <class F>
  WK_DEVICE void map(F f) const {
    for (T& item : *this) item = f(item);
  }

  // Folds the items into `total`, in order.
  template <class Total, class Op>
  WK_DEVICE Total reduce(Total total, Op op) const {
    for (T& item : *this) total = op(total, item);
    return total;
  }
  WK_DEVICE auto reduce() const { return reduce(Value{}, Sum{}); }

 private:
  Span<T> whole_;
  unsigned start_;
  unsigned step_;
};

}  // namespace wk
