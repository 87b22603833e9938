// Holds an access against the history of a line. docs/checks.md states the rules.
#pragma once

#include "emulator/checks/block_order.h"
#include "emulator/checks/findings.h"
#include "emulator/checks/history.h"

namespace warpkit::emulator::checks {

class RaceDetector {
 public:
  RaceDetector(const BlockOrder& order, FindingLog& log) : order_(order), log_(log) {}

  // Checks the piece that `event.record` describes, and adds it to the history. Memory must hold
  // what the stores in the history wrote.
  void visit(const Event& event, History& history) {
    Record record = event.record;
    const ByteMask contested = history.contested(record);
    if (contested && isSuspect(record, history)) record.flags |= examine(event, history);
    // A table that the whole grid reads needs no more records.
    if (record.role == Role::kRead && !(record.bytes & ~history.crowded()) && order_.isAlone())
      return;
    if (event.access.kind == AccessKind::kStore && record.footprint().isBroadcast()) {
      record.flags |= examineLanes(event);
    }
    if (contested && record.role == Role::kWrite) history.dropCoveredBy(record);
    history.add(record);
  }

  // A copy may start to write as soon as it is issued. Its values are not known until it lands.
  void checkIssue(const Event& event, History& history) {
    if (isSuspect(event.record, history)) examine(event, history);
  }

 private:
  // For one lane, the bytes on which accesses that look like races are not.
  struct Excuses {
    ByteMask polled = 0;     // Some thread tests them as a flag.
    ByteMask sameValue = 0;  // The unordered stores to them agree with one that the lane follows.
  };

  static bool conflicts(const Record& a, const Record& b) {
    if (!writes(a.role) && !writes(b.role)) return false;
    return isPlain(a.role) || isPlain(b.role) || isVolatilePair(a, b) || isOutOfScope(a, b);
  }

  static bool isVolatilePair(const Record& a, const Record& b) {
    return (a.role == Role::kVolatileRead && b.role == Role::kVolatileWrite) ||
           (a.role == Role::kVolatileWrite && b.role == Role::kVolatileRead);
  }

  static bool isOutOfScope(const Record& a, const Record& b) {
    return (a.flags | b.flags) & Record::kBlockScope && a.block != b.block;
  }

  bool isSuspect(const Record& access, History& history) const {
    for (const Record& earlier : history) {
      if (earlier.bytes & access.bytes && conflicts(earlier, access) &&
          !order_.surelyPrecedes(earlier, access)) {
        return true;
      }
    }
    return false;
  }

  // These return the flags that the access earns.
  uint8_t examine(const Event& event, History& history);
  uint8_t examineLane(const Event& event, unsigned lane, History& history);
  uint8_t examineLanes(const Event& event);

  Excuses excusesFor(const Event& event, unsigned lane, History& history, ByteMask unchanged) const;
  ByteMask bytesOfOrdered(const Event& event, unsigned lane, const Record& earlier) const;
  void report(const Event& event, unsigned lane, ByteMask bytes, const Record& earlier,
              LaneMask others);

  const BlockOrder& order_;
  FindingLog& log_;
};

}  // namespace warpkit::emulator::checks
