// Puts each of a block's accesses through the checks.
#pragma once

#include <array>
#include <map>
#include <vector>

#include "emulator/checks/barrier_use.h"
#include "emulator/checks/block_order.h"
#include "emulator/checks/grid_checker.h"
#include "emulator/checks/races.h"

namespace warpkit::emulator::checks {

class BlockChecker final : public BlockObserver {
 public:
  BlockChecker(GridState& grid, Observations& observations);

  void beginBlock(uint64_t block, const BlockView& view) override;
  void endBlock() override {}
  void exit(uint32_t warp, LaneMask lanes) override;
  void access(const Access& access) override;
  void fence(uint32_t pc, uint32_t warp, LaneMask lanes, Ordering, Scope) override;
  void warpSync(uint32_t pc, uint32_t warp, LaneMask lanes, bool ordersMemory) override;
  void arrive(uint32_t pc, uint32_t barrier, uint32_t warp, LaneMask lanes, bool waits) override;
  void release(uint32_t barrier, const LaneMask* waiting, bool wholeBlock) override;

 private:
  struct CachedAllocation {
    const Allocation* allocation = nullptr;
    WatchedAllocation* watched = nullptr;
  };

  SiteId siteOf(uint32_t pc, unsigned thread);
  WatchedAllocation& watch(Allocation& allocation);
  void checkShared(Event& event);
  void checkGlobal(Event& event);
  void checkCopiesInFlight(const Event& event, uint64_t line);
  void synchronise(const Event& event);
  void signal(const Event& event, Signals& signals, Reach reach, uint64_t address, LaneMask lanes);

  GridState& grid_;
  Observations& observations_;
  BlockOrder order_;
  RaceDetector races_;
  BarrierUse barrierUse_;
  uint32_t block_ = 0;
  const BlockView* view_ = nullptr;

  // By line of shared memory.
  std::vector<History> histories_;
  const std::vector<ByteMask> writtenAtStart_;
  std::vector<ByteMask> written_;
  std::unordered_map<uint64_t, std::vector<Record>> copiesInFlight_;

  Signals signals_;  // What was released to the block alone, in shared or in global memory.
  std::array<uint32_t, 32> progress_{};  // For each warp, its accesses other than polls.
  std::map<Path, SiteId> knownPaths_;
  std::array<CachedAllocation, 16> cache_;
};

}  // namespace warpkit::emulator::checks
