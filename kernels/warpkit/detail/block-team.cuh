// Reductions and scans across a block. Include <warpkit/block.cuh> rather than this.
//
// Each takes three steps with a barrier between them. Every warp writes partial totals to one half
// of the scratch. The first warp combines them into results, in the other half. Every thread then
// reads the result that it needs. For each half, one barrier stands between its writes and its
// reads, and the other between those reads and the next call's writes, so no third is needed.
//
// Shuffles set the speed. So a warp stops short, at the totals of up to four groups of its lanes,
// which one lane of the first warp takes in one load. That saves every warp two shuffles in five.
#pragma once

#include <warpkit/detail/lanes.cuh>
#include <warpkit/scratch.cuh>

namespace wk::detail {

struct BlockTeam {
  WK_DEVICE unsigned rank() const { return thread_rank(); }
  WK_DEVICE unsigned size() const { return thread_count(); }
  WK_DEVICE void sync() const { __syncthreads(); }
};

// How many groups a warp's lanes form. Their totals must fit in the smallest cell of a scratch.
template <class T>
constexpr unsigned kGroups = !__is_trivially_constructible(T) ? 1
                             : 4 % sizeof(T) == 0             ? 4
                             : sizeof(T) == 8                 ? 2
                                                              : 1;

// A value for each group of one warp's lanes, aligned so that one instruction moves them all.
template <class T, unsigned Groups>
struct alignas(Groups > 1 ? Groups * sizeof(T) : alignof(T)) PerGroup {
  static constexpr unsigned kWidth = kWarpSize / Groups;

  // The calling thread's.
  WK_DEVICE T& own() { return items[lane_rank() / kWidth]; }

  T items[Groups];
};

template <class S>
class ScratchTeam : public BlockTeam {
 public:
  WK_DEVICE explicit ScratchTeam(BlockScratch<S> scratch) : scratch_(scratch) {}

  template <class T, class Op>
  WK_DEVICE T reduce(T value, Op op) const {
    T& result = results<T>()[0];
    value = reduce_into_first(value, op);
    if (warp_rank() == 0 && lane_rank() == 0) result = value;
    sync();
    return result;
  }

  template <class T, class Op>
  WK_DEVICE T reduce_to_first(T value, Op op) const {
    value = reduce_into_first(value, op);
    sync();
    return value;
  }

  template <class T, class Op>
  WK_DEVICE T inclusive_scan(const T& value, Op op, T* total) const {
    const T inclusive = scan_lanes<kWarpSize / kGroups<T>>(value, kWarpSize, op);
    scan_totals<kGroups<T>>(inclusive, op, total);
    return after_earlier_groups<kGroups<T>>(inclusive, op);
  }

  template <class T, class Op>
  WK_DEVICE T exclusive_scan(const T value, const T identity, Op op, T* total) const {
    constexpr unsigned kWidth = kWarpSize / kGroups<T>;
    const T inclusive = scan_lanes<kWidth>(value, kWarpSize, op);
    scan_totals<kGroups<T>>(inclusive, op, total);
    // Shifting last hides its shuffle behind the wait for the result.
    return after_earlier_groups<kGroups<T>>(shift_scan<kWidth>(inclusive, value, identity, op), op);
  }

  WK_DEVICE unsigned count_before(bool flag, unsigned& total) const {
    const unsigned flagged = __ballot_sync(kAllLanes, flag);
    scan_totals<1, unsigned>(__popc(flagged), Sum{}, &total);
    return after_earlier_groups<1>(lanes_below(flagged), Sum{});
  }

  template <class T>
  WK_DEVICE T broadcast(const T& value, unsigned from) const {
    T& result = results<T>()[0];
    sync();
    if (rank() == from) result = value;
    sync();
    return result;
  }

 private:
  template <class U>
  WK_DEVICE Span<U> partials() const {
    return scratch_.template partials<U>();
  }
  template <class U>
  WK_DEVICE Span<U> results() const {
    return scratch_.template results<U>();
  }

  // Whose totals a lane of the first warp takes. The spare lanes repeat the last warp's.
  WK_DEVICE unsigned served_warp() const { return ::min(lane_rank(), warp_count() - 1); }

  // Whether that warp has a lane of this rank, which a partial one may not.
  WK_DEVICE bool served_warp_has(unsigned lane) const {
    return served_warp() * kWarpSize + lane < size();
  }

  // Thread 0 gets the reduction. The caller owes the second barrier.
  template <class T, class Op>
  WK_DEVICE T reduce_into_first(T value, Op op) const {
    constexpr unsigned kCount = has_redux<T, Op> ? 1 : kGroups<T>;
    using Totals = PerGroup<T, kCount>;
    if constexpr (has_redux<T, Op>) {
      value = redux(value, op);
    } else {
      value = reduce_lanes<Totals::kWidth>(value, lane_count(), op);
    }
    if (rank() % Totals::kWidth == 0) partials<Totals>()[warp_rank()].own() = value;
    sync();
    if (warp_rank() != 0) return value;

    value = scan_served_warp<kCount, T>(op).items[kCount - 1];
    if constexpr (has_redux<T, Op>) {
      // Only a sum would count again what the spare lanes repeat.
      return redux(same<Op, Sum> && lane_rank() >= warp_count() ? T{0} : value, op);
    } else {
      return reduce_lanes<kWarpSize, true>(value, warp_count(), op);
    }
  }

  // The running totals of the served warp's groups. A group with no lanes adds nothing.
  template <unsigned Groups, class T, class Op>
  WK_DEVICE PerGroup<T, Groups> scan_served_warp(Op op) const {
    using Totals = PerGroup<T, Groups>;
    const Totals& totals = partials<Totals>()[served_warp()];
    Totals through = {{totals.items[0]}};
#pragma unroll
    for (unsigned i = 1; i < Groups; i++) {
      through.items[i] = through.items[i - 1];
      if (served_warp_has(i * Totals::kWidth)) {
        through.items[i] = op(through.items[i], totals.items[i]);
      }
    }
    return through;
  }

  // The last lane of each group has the group's total in `value`. A group's result is the reduction
  // of those before it. The first has none before it, so its place holds the block's total.
  template <unsigned Groups, class T, class Op>
  WK_DEVICE void scan_totals(const T& value, Op op, T* total) const {
    using Totals = PerGroup<T, Groups>;
    if (rank() == ::min(rank() | (Totals::kWidth - 1), size() - 1)) {
      partials<Totals>()[warp_rank()].own() = value;
    }
    sync();
    if (warp_rank() == 0) {
      const unsigned warp = lane_rank(), warps = warp_count();
      const Totals within = scan_served_warp<Groups, T>(op);
      const T through = scan_lanes(within.items[Groups - 1], warps, op);
      if constexpr (Groups == 1) {
        if (warp < warps) results<Totals>()[warp + 1 < warps ? warp + 1 : 0] = {{through}};
      } else {
        Totals before = {{shuffle(through, (warp > 0 ? warp : warps) - 1)}};
#pragma unroll
        for (unsigned i = 1; i < Groups; i++) {
          before.items[i] = within.items[i - 1];
          if (warp > 0) before.items[i] = op(before.items[0], before.items[i]);
        }
        if (warp < warps) results<Totals>()[warp] = before;
      }
    }
    sync();
    if (total) *total = results<Totals>()[0].items[0];
  }

  template <unsigned Groups, class T, class Op>
  WK_DEVICE T after_earlier_groups(const T& value, Op op) const {
    using Totals = PerGroup<T, Groups>;
    if (rank() < Totals::kWidth) return value;
    return op(results<Totals>()[warp_rank()].own(), value);
  }

  BlockScratch<S> scratch_;
};

}  // namespace wk::detail
