#include "emulator/checks/grid_checker.h"

#include "emulator/checks/block_checker.h"

namespace warpkit::emulator::checks {

std::shared_ptr<GridObserver> makeChecker(WatchOptions options) {
  return std::make_shared<GridChecker>(std::move(options));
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
