// Threads that do not meet at one __syncthreads. A GPU lets them pass, and so does the engine.
#pragma once

#include <array>
#include <optional>

#include "emulator/checks/findings.h"

namespace warpkit::emulator::checks {

class BarrierUse {
 public:
  explicit BarrierUse(FindingLog& log) : log_(log) {}

  void beginBlock() {
    waiter_ = leaver_ = skipped_ = std::nullopt;
    for (LastAccess& last : lastAccesses_) last.lanes = 0;
  }

  // Whether `arrive` has anything to learn from this pc.
  bool isNews(uint32_t pc) const { return !waiter_ || pc != waiterPc_; }

  void arrive(uint32_t pc, const Party& party) {
    if (waiter_) return report(Finding::kBarrierMismatch, *waiter_, party);
    waiter_ = party;
    waiterPc_ = pc;
  }

  void release() {
    if (leaver_ && !skipped_) skipped_ = waiter_;
    waiter_.reset();
  }

  // Threads may return before a barrier. But if their last access is one that the others make only
  // after it, they went round the barrier instead.
  void access(const Record& record, LaneMask lanes, bool inLoop) {
    lastAccesses_[record.warp] = {record.block, record.site, inLoop ? 0 : lanes};
    if (skipped_ && record.site == leaver_->site)
      report(Finding::kBarrierSkipped, *skipped_, *leaver_);
  }

  void exit(unsigned warp, LaneMask lanes) {
    const LastAccess& last = lastAccesses_[warp];
    if (skipped_ || !(last.lanes & lanes)) return;
    leaver_ = {last.block, warp * kWarpSize + lowestBit(last.lanes & lanes), last.site};
  }

 private:
  struct LastAccess {
    uint32_t block;
    SiteId site;
    LaneMask lanes;
  };

  void report(Finding::Kind kind, const Party& party, const Party& other) {
    Finding finding;
    finding.kind = kind;
    finding.party = party;
    finding.other = other;
    log_.add(finding);
  }

  FindingLog& log_;
  std::optional<Party> waiter_;  // The first at the barrier.
  uint32_t waiterPc_ = 0;
  std::optional<Party> leaver_;   // A thread that has exited, at its last access.
  std::optional<Party> skipped_;  // A thread at the first barrier after that.
  std::array<LastAccess, 32> lastAccesses_{};
};

}  // namespace warpkit::emulator::checks
