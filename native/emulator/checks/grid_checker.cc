#include "emulator/checks/grid_checker.h"

#include "emulator/checks/block_checker.h"

namespace warpkit::emulator::checks {

std::shared_ptr<GridObserver> makeChecker(WatchOptions options) {
  return std::make_shared<GridChecker>(std::move(options));
}

// When blocks run side by side, which two threads a race between them is reported for depends on
// timing. A grid of a unit test's size gives up the other cores for a report that never changes.
bool GridChecker::allowsConcurrentBlocks(const Launch& launch) const {
  constexpr uint64_t kRepeatableThreads = 16384;
  return launch.grid.volume() > kRepeatableThreads / launch.block.volume();
}

std::unique_ptr<BlockObserver> GridChecker::makeBlockObserver() {
  observations_.push_back(std::make_unique<Observations>());
  return std::make_unique<BlockChecker>(*state_, *observations_.back());
}

void GridChecker::endGrid() {
  state_.reset();
  for (const auto& observations : observations_) {
    findings_.merge(observations->findings);
    for (const auto& [site, traffic] : observations->traffic) traffic_[site].add(traffic);
  }
  observations_.clear();
}

}  // namespace warpkit::emulator::checks
