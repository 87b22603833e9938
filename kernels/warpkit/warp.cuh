// wk::warp: work that the threads of one warp do together. Every thread of the warp makes the call;
// the last warp of a block may be partial. Each function holds the warp barriers that it needs.
#pragma once

#include <warpkit/detail/lanes.cuh>
#include <warpkit/detail/team.cuh>

namespace wk {
namespace detail {

struct WarpTeam {
  WK_DEVICE unsigned rank() const { return lane_rank(); }
  WK_DEVICE unsigned size() const { return lane_count(); }
  WK_DEVICE void sync() const { __syncwarp(); }

  template <class T, class Op>
  WK_DEVICE T reduce(const T& value, Op op) const {
    if constexpr (has_redux<T, Op>) {
      return redux(value, op);
    } else {
      return shuffle(reduce_lanes(value, size(), op), 0);
    }
  }

  template <class T, class Op>
  WK_DEVICE T inclusive_scan(const T& value, Op op, T* total) const {
    const T inclusive = scan_lanes(value, kWarpSize, op);
    if (total) *total = shuffle(inclusive, size() - 1);
    return inclusive;
  }

  template <class T, class Op>
  WK_DEVICE T exclusive_scan(const T value, const T identity, Op op, T* total) const {
    return shift_scan(inclusive_scan(value, op, total), value, identity, op);
  }

  WK_DEVICE unsigned count_before(bool flag, unsigned& total) const {
    // A vote does not order memory, and the callers go on to overwrite what other lanes have read.
    sync();
    const unsigned flagged = __ballot_sync(kAllLanes, flag);
    total = __popc(flagged);
    return lanes_below(flagged);
  }
};

}  // namespace detail

namespace warp {

// On one value from each lane. Every lane gets its result, and in `total`, if asked, the reduction.

template <class T, class Op = Sum>
WK_DEVICE T reduce(T value, Op op = {}) {
  return detail::WarpTeam{}.reduce(value, op);
}

template <class T, class Op = Sum>
WK_DEVICE T inclusive_scan(T value, Op op = {}, detail::plain<T>* total = nullptr) {
  return detail::WarpTeam{}.inclusive_scan(value, op, total);
}

template <class T, class Op>
WK_DEVICE T exclusive_scan(T value, detail::plain<T> identity, Op op,
                           detail::plain<T>* total = nullptr) {
  return detail::WarpTeam{}.exclusive_scan(value, identity, op, total);
}

template <class T>
WK_DEVICE T exclusive_scan(T value, detail::plain<T>* total = nullptr) {
  return warp::exclusive_scan(value, T{}, Sum{}, total);
}

template <class T>
WK_DEVICE T broadcast(T value, unsigned from_lane = 0) {
  return shuffle(value, from_lane);
}

// Writes the kept values to the front of `to`, in lane order, and gives their number.
template <class T, unsigned N>
WK_DEVICE unsigned compact(Span<T, N> to, const detail::plain<T>& value, bool keep) {
  return detail::compact(detail::WarpTeam{}, Span<T>(to), value, keep);
}

// On a Span or a Tile.

template <class View>
WK_DEVICE void fill(View view, const typename View::Item& value) {
  detail::fill(detail::WarpTeam{}, view, value);
}

template <class View>
WK_DEVICE void zero(View view) {
  warp::fill(view, {});
}

// Copies all of `from` to the front, or the corner, of `to`. They must not overlap.
template <class To, class From>
WK_DEVICE void copy(To to, From from) {
  detail::copy(detail::WarpTeam{}, to, from);
}

template <class To, class From, class F>
WK_DEVICE void map(To to, From from, F f) {
  detail::map(detail::WarpTeam{}, to, from, f);
}

template <class View, class F>
WK_DEVICE void map(View view, F f) {
  warp::map(view, view, f);
}

// On all the items of a Span. The scans work in place, and give the reduction.

template <class T, unsigned N, class Op>
WK_DEVICE detail::plain<T> reduce_items(Span<T, N> items, detail::plain<T> identity, Op op) {
  return detail::reduce_items(detail::WarpTeam{}, Span<T>(items), identity, op);
}

template <class T, unsigned N, class Op>
WK_DEVICE T inclusive_scan_items(Span<T, N> items, detail::plain<T> identity, Op op) {
  return detail::scan_items<true>(detail::WarpTeam{}, Span<T>(items), identity, op);
}

template <class T, unsigned N, class Op>
WK_DEVICE T exclusive_scan_items(Span<T, N> items, detail::plain<T> identity, Op op) {
  return detail::scan_items<false>(detail::WarpTeam{}, Span<T>(items), identity, op);
}

// Writes the items that `keep` accepts to the front of `to`, in order. `to` may be `from`.
template <class T, unsigned N, class U, unsigned M, class Keep>
WK_DEVICE unsigned compact_items(Span<T, N> to, Span<U, M> from, Keep keep) {
  return detail::compact_items(detail::WarpTeam{}, Span<T>(to), Span<U>(from), keep);
}

}  // namespace warp
}  // namespace wk
