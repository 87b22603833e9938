// Tile: a view of a matrix in shared or global memory. It owns nothing, and is passed by value.
#pragma once

#include <warpkit/span.cuh>

namespace wk {

template <class T, unsigned Rows, unsigned Cols>
class Tile {
 public:
  using Item = T;

  // `pitch` counts the items from one row to the next, and `stride` from one column to the next.
  WK_DEVICE Tile(T* data, unsigned rows, unsigned cols, unsigned pitch, unsigned stride = 1)
      : data_(data), rows_(rows), cols_(cols), pitch_(pitch), stride_(stride) {
    if constexpr (Rows != kDynamic) detail::check_range(0, Rows, rows, data, pitch);
    if constexpr (Cols != kDynamic) detail::check_range(0, Cols, cols, data, stride);
  }
  WK_DEVICE Tile(T* data, unsigned rows, unsigned cols) : Tile(data, rows, cols, cols) {}

  // Adds const, or forgets that the shape is a constant.
  template <class U, unsigned R, unsigned C,
            detail::enable_if<detail::one_of<T, U, const U> && (Rows == kDynamic || Rows == R) &&
                              (Cols == kDynamic || Cols == C)> = 0>
  WK_DEVICE Tile(Tile<U, R, C> other)
      : Tile(other.data(), other.rows(), other.cols(), other.pitch(), other.stride()) {}

  WK_DEVICE constexpr unsigned rows() const { return Rows == kDynamic ? rows_ : Rows; }
  WK_DEVICE constexpr unsigned cols() const { return Cols == kDynamic ? cols_ : Cols; }
  WK_DEVICE constexpr unsigned size() const { return rows() * cols(); }
  WK_DEVICE T* data() const { return data_; }
  WK_DEVICE unsigned pitch() const { return pitch_; }
  WK_DEVICE unsigned stride() const { return stride_; }

  WK_DEVICE T& operator()(long long r, long long c) const { return row(r)[c]; }

  WK_DEVICE Span<T, Cols> row(long long r) const {
    detail::check_index(r, rows(), data_, pitch_);
    // In bytes, a constant pitch costs one multiplication, as a row of a C array does.
    const char* start = reinterpret_cast<const char*>(data_) + r * (pitch_ * sizeof(T));
    return {reinterpret_cast<T*>(const_cast<char*>(start)), cols(), stride_};
  }

  WK_DEVICE Span<T, Rows> col(long long c) const {
    detail::check_index(c, cols(), data_, stride_);
    return {data_ + c * stride_, rows(), pitch_};
  }

  // Indexing and range-for give rows.
  WK_DEVICE Span<T, Cols> operator[](long long r) const { return row(r); }
  WK_DEVICE detail::Cursor<Tile> begin() const { return {*this, 0, 1}; }
  WK_DEVICE detail::Cursor<Tile> end() const { return {*this, rows(), 1}; }

  // The `height` by `width` items whose corner is (r, c).
  WK_DEVICE Tile<T> subtile(unsigned r, unsigned c, unsigned height, unsigned width) const {
    detail::check_range(r, height, rows(), data_, pitch_);
    detail::check_range(c, width, cols(), data_, stride_);
    T* corner = data_ + static_cast<long long>(r) * pitch_ + static_cast<long long>(c) * stride_;
    return {corner, height, width, pitch_, stride_};
  }

  // The same items, with rows and columns exchanged. Nothing moves.
  WK_DEVICE Tile<T, Cols, Rows> transposed() const {
    return {data_, cols(), rows(), stride_, pitch_};
  }

 private:
  T* data_;
  unsigned rows_;
  unsigned cols_;
  unsigned pitch_;
  unsigned stride_;
};

}  // namespace wk
