// Which accesses happen before those that a block's threads make now.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "emulator/checks/clock.h"
#include "emulator/checks/history.h"
#include "emulator/checks/lane_order.h"

namespace warpkit::emulator::checks {

// How far a fence makes earlier accesses visible.
enum Reach : unsigned { kWithinBlock, kWithinGrid, kReaches };

inline Reach reachOf(Scope scope) { return scope == Scope::kBlock ? kWithinBlock : kWithinGrid; }

// __syncthreads and __syncwarp, which are all that most kernels use, each set one number. Clocks
// come into play only with fences, atomics and barriers for part of a block.
class BlockOrder {
 public:
  explicit BlockOrder(unsigned threads);

  void begin(uint32_t block);
  void exit(unsigned warp, LaneMask lanes) {
    warps_[warp].live &= ~lanes;
    someHaveExited_ = true;
  }

  Time now() const { return now_; }
  // What the block did before this time precedes all of its threads.
  Time lastBarrier() const { return lastBarrier_; }

  // A quick test for all the lanes of an access. False is no answer.
  bool surelyPrecedes(const Record& earlier, const Record& access) const {
    if (earlier.block != block_) return common_ && earlier.time < commonTimeOf(earlier.block);
    if (earlier.time < lastBarrier_) return true;
    return earlier.warp == access.warp && (earlier.footprint().hasSameOwners(access.footprint()) ||
                                           earlier.time < warps_[access.warp].synced.floor());
  }

  // Those of `others`, lanes of `earlier`, whose access does not precede the given thread.
  LaneMask unordered(unsigned warp, unsigned lane, const Record& earlier, LaneMask others) const;

  // Those of `others` that have not been at a shuffle or a vote with the thread since `earlier`.
  LaneMask unmet(unsigned warp, unsigned lane, const Record& earlier, LaneMask others) const {
    if (earlier.block != block_ || earlier.warp != warp) return others;
    return warps_[warp].converged.unordered(lane, others, earlier.time);
  }

  void meet(unsigned warp, LaneMask lanes, bool ordersMemory);
  // Only for lanes that do not wait: those that do are taken in at the release.
  void arrive(unsigned barrier, unsigned warp, LaneMask lanes);
  void releaseBarrier(unsigned barrier, const LaneMask* waiting, bool wholeBlock);

  void fence(unsigned warp, LaneMask lanes, Reach reach);
  bool hasFenced() const { return hasFenced_; }
  // Whether the block has had no part in any signal so far.
  bool isAlone() const { return !hasFenced_ && !hasAcquired_; }
  // What a strong write by these lanes tells whoever reads it.
  Clock fencedBy(unsigned warp, LaneMask lanes, Reach reach) const;
  // All that precedes these lanes, their own accesses included.
  Clock pastOf(unsigned warp, LaneMask lanes);
  void acquire(unsigned warp, LaneMask lanes, const Clock& clock);

 private:
  struct Knowledge {
    Clock seen;
    std::array<Clock, kReaches> fenced;  // The part of the past that some fence has covered.

    void join(const Knowledge& other);
  };

  // A thread's own entry is kept out of its clocks, so that the lanes of a warp can share them.
  struct Lane : Knowledge {
    std::array<Time, kReaches> fencedAt{};
  };

  struct Warp {
    LaneMask live = 0;
    LaneOrder synced;      // At __syncwarp.
    LaneOrder converged;   // At shuffles and votes, which order only the reads that feed them.
    LaneMask knowing = 0;  // The entries of `lanes` that are not blank.
    std::unique_ptr<std::array<Lane, kWarpSize>> lanes;
  };

  Time commonTimeOf(uint32_t block) const { return common_.at(Clock::blockKey(block)); }
  LaneMask unknownTo(const Clock& clock, const Record& earlier, LaneMask others) const;
  Clock pastOfOthers(unsigned warp, unsigned lane);
  Lane& edit(unsigned warp, unsigned lane);
  Clock fencedByLanes(unsigned warp, LaneMask lanes, Reach reach) const;
  Knowledge gather(unsigned warp, LaneMask lanes) const;
  void spread(unsigned warp, LaneMask lanes, const Knowledge& knowledge);
  void forgetLanes(Warp& warp);

  unsigned threads_;
  uint32_t block_ = 0;
  Time now_ = 0;  // It runs on from one block to the next.
  Time lastBarrier_ = 0;
  bool hasFenced_ = false;
  bool hasAcquired_ = false;
  bool someHaveExited_ = false;
  Clock common_;  // Seen by all the threads.
  std::array<Clock, kReaches> commonFenced_;
  Clock commonPast_;  // common_ with the block's own entry, made on demand.
  std::vector<Warp> warps_;
  std::array<Knowledge, 16> barriers_;
};

}  // namespace warpkit::emulator::checks
