#include "emulator/checks/races.h"

#include <cstring>
#include <optional>

namespace warpkit::emulator::checks {

namespace {

bool isStore(Role role) { return writes(role) && role != Role::kUpdate; }

// Of the bytes that the lane stores, those that memory already holds.
ByteMask unchangedBytes(const Access& access, unsigned lane) {
  if (access.kind != AccessKind::kStore || access.async == Async::kIssued) return 0;
  const std::byte* old = access.memory + access.offsets[lane];
  const std::byte* fresh = access.values + lane * access.bytes;
  ByteMask unchanged = 0;
  for (unsigned byte = 0; byte < access.bytes; byte++) {
    unchanged |= ByteMask{old[byte] == fresh[byte]} << byte;
  }
  return bytesOfLane(access, unchanged, lane);
}

}  // namespace

uint8_t RaceDetector::examine(const Event& event, History& history) {
  uint8_t flags = 0;
  for (const unsigned lane : Bits(event.record.lanes)) flags |= examineLane(event, lane, history);
  return flags;
}

uint8_t RaceDetector::examineLane(const Event& event, unsigned lane, History& history) {
  const Record& access = event.record;
  const ByteMask own = event.bytesOf(lane);
  const ByteMask unchanged = unchangedBytes(event.access, lane);
  std::optional<Excuses> excuses;
  // A thread that has read a value with an atomic follows the atomics that made that value.
  ByteMask observed = 0;
  uint8_t flags = 0;

  for (Record* next = history.end(); next != history.begin();) {
    Record& earlier = *--next;
    ByteMask bytes = earlier.bytes & own;
    if (!bytes) continue;
    if (writes(earlier.role) && !isPlain(earlier.role)) bytes &= ~observed;
    const bool observes = earlier.flags & Record::kObserves && !isOutOfScope(earlier, access);
    if (observes) observed |= bytesOfOrdered(event, lane, earlier);
    if (!bytes || !conflicts(earlier, access)) continue;
    if (event.access.async == Async::kIssued && writes(earlier.role)) continue;

    const Footprint footprint = earlier.footprint();
    LaneMask others = order_.unordered(access.warp, lane, earlier, footprint.lanesAt(bytes));
    if (observes && earlier.role == Role::kUpdate && earlier.share == 0) {
      // The lanes of one atomic take effect in their order, so each observes those below it.
      const LaneMask ordered = earlier.lanes & ~others;
      for (const unsigned observer : Bits(ordered)) others &= ~bitsBelow(observer);
    }
    if (!others) continue;

    if (isStore(earlier.role) && !(bytes & ~unchanged)) {
      earlier.flags |= Record::kSameValue;
      flags |= Record::kSameValue;
      continue;
    }
    if (!excuses) excuses = excusesFor(event, lane, history, unchanged);
    if (isVolatilePair(earlier, access)) bytes &= ~excuses->polled;
    if (!writes(earlier.role) || (!writes(access.role) && earlier.flags & Record::kSameValue)) {
      bytes &= ~excuses->sameValue;
    }
    if (bytes && (others &= footprint.lanesAt(bytes))) {
      report(event, lane, bytes, earlier, others);
    }
  }
  return flags;
}

uint8_t RaceDetector::examineLanes(const Event& event) {
  const Access& access = event.access;
  const unsigned first = lowestBit(event.record.lanes);
  for (const unsigned lane : Bits(event.record.lanes)) {
    if (std::memcmp(access.values + first * access.bytes, access.values + lane * access.bytes,
                    access.bytes) != 0) {
      if (isPlain(event.record.role))
        report(event, lane, event.record.bytes, event.record, laneBit(first));
      return 0;
    }
  }
  return Record::kSameValue;
}

RaceDetector::Excuses RaceDetector::excusesFor(const Event& event, unsigned lane, History& history,
                                               ByteMask unchanged) const {
  Excuses excuses;
  for (const Record& earlier : history) {
    const ByteMask bytes = earlier.bytes & event.bytesOf(lane);
    if (!bytes) continue;
    if (earlier.role == Role::kAtomicRead) excuses.polled |= bytes;
    if (!isStore(earlier.role)) continue;
    if (!writes(event.record.role)) {
      if (earlier.flags & Record::kSameValue) {
        excuses.sameValue |= bytesOfOrdered(event, lane, earlier);
      }
    } else if (order_.unordered(event.record.warp, lane, earlier,
                                earlier.footprint().lanesAt(bytes))) {
      // Earlier reads have been held against that store, and this one adds nothing to it.
      if (!(bytes & ~unchanged)) excuses.sameValue |= bytes;
    }
  }
  return excuses;
}

// The lane's bytes, if it follows some lane of `earlier` that touched them.
ByteMask RaceDetector::bytesOfOrdered(const Event& event, unsigned lane,
                                      const Record& earlier) const {
  const ByteMask bytes = earlier.bytes & event.bytesOf(lane);
  if (earlier.flags & Record::kStandsIn && earlier.role != Role::kUpdate) return bytes;
  const LaneMask others = earlier.footprint().lanesAt(bytes);
  return order_.unordered(event.record.warp, lane, earlier, others) != others ? bytes : 0;
}

void RaceDetector::report(const Event& event, unsigned lane, ByteMask bytes, const Record& earlier,
                          LaneMask others) {
  const LaneMask unmet =
      writes(earlier.role) ? others : order_.unmet(event.record.warp, lane, earlier, others);
  const unsigned otherLane = lowestBit(unmet ? unmet : others);
  ByteMask shared = 0;
  for (const unsigned byte : Bits(bytes)) {
    const ByteMask bit = ByteMask{1} << byte;
    if (earlier.footprint().lanesAt(bit) & laneBit(otherLane)) shared |= bit;
  }
  Finding finding = event.finding(unmet ? Finding::kRace : Finding::kRaceOverShuffle, lane, shared);
  finding.other = Event::partyOf(earlier, otherLane);
  log_.add(finding);
}

}  // namespace warpkit::emulator::checks
