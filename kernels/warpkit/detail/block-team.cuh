// Reductions and scans across a block. Include <warpkit/block.cuh> rather than this.
//
// Each takes three steps with a barrier between them. Every warp but the first leaves its own total
// in its slot of the scratch. The first warp combines them, and leaves each warp's prefix in its
// slot and the block's total in slot 0. Every warp then reads its own slot, or slot 0. No warp
// writes to another's slot, or to slot 0, before the next call's first barrier, so calls can follow
// one another with no third barrier.
#pragma once

#include <warpkit/detail/lanes.cuh>
#include <warpkit/scratch.cuh>

namespace wk::detail {

struct BlockTeam {
  WK_DEVICE unsigned rank() const { return thread_rank(); }
  WK_DEVICE unsigned size() const { return thread_count(); }
  WK_DEVICE void sync() const { __syncthreads(); }
};

template <class S>
class ScratchTeam : public BlockTeam {
 public:
  WK_DEVICE explicit ScratchTeam(BlockScratch<S> scratch) : scratch_(scratch) {}

  template <class T, class Op>
  WK_DEVICE T reduce(T value, Op op) const {
    value = publish_reduction(value, op);
    if (warp_rank() == 0) {
      value = reduce_warps(gather(value), op);
      if (rank() == 0) slot<T>(0) = value;
    }
    sync();
    return slot<T>(0);
  }

  template <class T, class Op>
  WK_DEVICE T reduce_to_first(T value, Op op) const {
    value = publish_reduction(value, op);
    if (warp_rank() == 0) value = reduce_warps(gather(value), op);
    sync();
    return value;
  }

  template <class T, class Op>
  WK_DEVICE T inclusive_scan(const T& value, Op op, T* total) const {
    const T inclusive = scan_lanes(value, kWarpSize, op);
    scan_warps(inclusive, op, total);
    return after_earlier_warps(inclusive, op);
  }

  template <class T, class Op>
  WK_DEVICE T exclusive_scan(const T value, const T identity, Op op, T* total) const {
    const T inclusive = scan_lanes(value, kWarpSize, op);
    const T exclusive = shift_scan(inclusive, value, identity, op);
    scan_warps(inclusive, op, total);
    return after_earlier_warps(exclusive, op);
  }

  WK_DEVICE unsigned count_before(bool flag, unsigned& total) const {
    const unsigned flagged = __ballot_sync(kAllLanes, flag);
    scan_warps<unsigned>(__popc(flagged), Sum{}, &total);
    return after_earlier_warps(lanes_below(flagged), Sum{});
  }

  template <class T>
  WK_DEVICE T broadcast(const T& value, unsigned from) const {
    sync();
    if (rank() == from) slot<T>(0) = value;
    sync();
    return slot<T>(0);
  }

 private:
  template <class T>
  WK_DEVICE T& slot(unsigned warp) const {
    return scratch_.template slot<T>(warp);
  }

  template <class T>
  WK_DEVICE void publish(const T& warp_total, bool holds_it) const {
    // The other lanes may still be reading this slot for the call before.
    __syncwarp();
    if (holds_it && warp_rank() > 0) slot<T>(warp_rank()) = warp_total;
    sync();
  }

  template <class T, class Op>
  WK_DEVICE T publish_reduction(T value, Op op) const {
    if constexpr (has_redux<T, Op>) {
      value = redux(value, op);
    } else {
      value = reduce_lanes(value, lane_count(), op);
    }
    publish(value, lane_rank() == 0);
    return value;
  }

  // In the first warp: lane w takes warp w's total. Lane 0 and the spare lanes keep `value`.
  template <class T>
  WK_DEVICE T gather(const T& value) const {
    return rank() > 0 && rank() < warp_count() ? slot<T>(rank()) : value;
  }

  template <class T, class Op>
  WK_DEVICE T reduce_warps(const T& value, Op op) const {
    if constexpr (has_redux<T, Op>) {
      // The spare lanes repeat the first warp's total, which only a sum would count again.
      return redux(same<Op, Sum> && rank() >= warp_count() ? T{0} : value, op);
    } else {
      return reduce_lanes<true>(value, warp_count(), op);
    }
  }

  // The last lane of each warp has the warp's total in `value`.
  template <class T, class Op>
  WK_DEVICE void scan_warps(const T& value, Op op, T* total) const {
    publish(value, lane_rank() == lane_count() - 1);
    if (warp_rank() == 0) {
      const unsigned warps = warp_count();
      const T through = scan_lanes(gather(shuffle(value, lane_count() - 1)), warps, op);
      __syncwarp();
      if (rank() < warps) slot<T>(rank() + 1 < warps ? rank() + 1 : 0) = through;
    }
    sync();
    if (total) *total = slot<T>(0);
  }

  template <class T, class Op>
  WK_DEVICE T after_earlier_warps(const T& value, Op op) const {
    return warp_rank() > 0 ? static_cast<T>(op(slot<T>(warp_rank()), value)) : value;
  }

  BlockScratch<S> scratch_;
};

}  // namespace wk::detail
