// What the blocks of a grid share while they are checked, and what they leave behind.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "emulator/checks/findings.h"
#include "emulator/checks/global_memory.h"
#include "emulator/checks/signals.h"
#include "emulator/checks/sites.h"
#include "emulator/checks/traffic.h"
#include "emulator/checks/watch.h"

namespace warpkit::emulator::checks {

struct Observations {
  FindingLog findings;
  std::unordered_map<SiteId, Traffic> traffic;
};

// By address.
using Signals = std::unordered_map<uint64_t, Signal>;

struct GridState {
  GridState(const Launch& launch, const WatchOptions& options, Sites& sites)
      : launch(launch), countsTraffic(options.stats), sites(sites), memory(options.windows) {}

  const Launch& launch;
  const bool countsTraffic;
  Sites& sites;
  GlobalMemory memory;

  std::mutex signalsMutex;
  Signals signals;
  std::atomic<bool> hasSignals{false};
};

class GridChecker final : public GridObserver {
 public:
  explicit GridChecker(WatchOptions options) : options_(std::move(options)) {}

  void beginGrid(const Launch& launch) override { state_.emplace(launch, options_, sites_); }
  void endGrid() override;
  bool allowsConcurrentBlocks(const Launch& launch) const override;
  std::unique_ptr<BlockObserver> makeBlockObserver() override;

  // Once the grid has ended.
  const FindingLog& findings() const { return findings_; }
  const std::map<SiteId, Traffic>& traffic() const { return traffic_; }
  const Sites& sites() const { return sites_; }

 private:
  const WatchOptions options_;
  Sites sites_;
  std::optional<GridState> state_;
  std::vector<std::unique_ptr<Observations>> observations_;  // One for each block observer.
  FindingLog findings_;
  std::map<SiteId, Traffic> traffic_;
};

}  // namespace warpkit::emulator::checks
