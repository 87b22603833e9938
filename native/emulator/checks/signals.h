// A flag, a lock or a counter: an address through which threads pass on what they have fenced.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "emulator/checks/clock.h"

namespace warpkit::emulator::checks {

// Whoever reads a signal learns all that was ever released to it, with one exception. A counter
// that serves as a barrier again and again (grid.sync, an mbarrier) may be read late, when faster
// threads have come round to it a second time. The reader did not need that second round, and would
// not have seen it in another schedule. So while every thread keeps to "count, wait, count, wait",
// one that waits learns only the round in which it counted.
class Signal {
 public:
  using Party = Clock::Key;  // A thread.

  void release(const Clock& released) { all_.join(released); }

  // Before the release that goes with it.
  void count(Party party) {
    if (!isBarrier_) return;
    const auto [entry, isNew] = parties_.try_emplace(party);
    Member& member = entry->second;
    if (!isNew && !member.hasWaited) return stopBeingBarrier();
    if (!isNew && member.round == round_) endRound();
    member = {round_, false, 0};
  }

  // `progress` stays the same for as long as the thread does nothing but poll.
  const Clock& poll(Party party, uint32_t progress) {
    Member* member = find(party);
    if (!member) return all_;
    const bool spins = member->hasWaited && member->progress == progress;
    member->hasWaited = true;
    member->progress = progress;
    return spins ? serve(*member) : all_;
  }

  // A wait that is known to have succeeded.
  const Clock& pass(Party party) {
    Member* member = find(party);
    if (!member) return all_;
    if (member->round == round_) endRound();
    member->hasWaited = true;
    return serve(*member);
  }

  void stopBeingBarrier() {
    if (!isBarrier_) return;
    isBarrier_ = false;
    parties_ = {};
    lastRound_ = {};
  }

  const Clock& all() const { return all_; }

 private:
  static constexpr uint64_t kServed = 0;

  struct Member {
    uint64_t round;
    bool hasWaited;
    uint32_t progress;
  };

  // A barrier has no waiter that has not counted.
  Member* find(Party party) {
    const auto entry = parties_.find(party);
    if (entry != parties_.end()) return &entry->second;
    stopBeingBarrier();
    return nullptr;
  }

  const Clock& serve(Member& member) {
    if (member.round + 1 != round_) return all_;
    // If the thread has to ask again, that round was not enough.
    member.round = kServed;
    return lastRound_;
  }

  void endRound() {
    lastRound_ = all_;
    round_++;
  }

  Clock all_, lastRound_;
  bool isBarrier_ = true;
  uint64_t round_ = kServed + 2;
  std::unordered_map<Party, Member> parties_;
};

}  // namespace warpkit::emulator::checks
