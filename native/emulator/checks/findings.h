// The bugs that the checks have seen, as bare facts. lib/emulator/findings words them.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>

#include "emulator/checks/history.h"
#include "emulator/engine/fault.h"

namespace warpkit::emulator::checks {

struct Party {
  uint32_t block = 0;
  uint32_t thread = 0;
  SiteId site = 0;
  Role role = Role::kRead;
  bool blockScope = false;
};

struct Finding {
  // result_json.cc names them in this order.
  enum Kind : uint8_t {
    kRace,
    kRaceOverShuffle,  // `other` is a read, and the two lanes have met at a shuffle since.
    kCopyInFlight,     // `other` is a cp.async to the same bytes that has not been waited for.
    kUnwritten,
    kOutsideWindow,
    kBarrierMismatch,  // `other` met the same barrier at another instruction.
    kBarrierSkipped,   // `other` went on to code beyond the barrier without meeting it.
  };

  Kind kind = kRace;
  Party party, other;
  Space space = Space::kGlobal;
  uint64_t address = 0;  // The first byte concerned; in shared memory, its packed offset.
  uint32_t bytes = 0;
  Extent allocation;
  uint32_t window = 0;
  // With kUnwritten: the least alignment of a struct in which the bytes could be padding, or
  // kNoPadding; and whether the load looks like part of a struct's copy.
  uint32_t paddingOf = 0;
  bool inCopy = false;

  uint64_t count = 1;
  uint64_t sequence = 0;

  static constexpr uint32_t kNoPadding = 1 << 16;
};

// Of findings that are alike, keeps the first of the lowest block, whichever host thread saw it.
class FindingLog {
 public:
  using Key = std::tuple<Finding::Kind, SiteId, SiteId, uint32_t>;

  void add(Finding finding) {
    finding.sequence = sequence_++;
    fold(finding);
  }

  void merge(const FindingLog& other) {
    for (const auto& [key, finding] : other.findings_) fold(finding);
  }

  const std::map<Key, Finding>& findings() const { return findings_; }

 private:
  // Unrolled loops that race have a pair of sites for each pair of iterations.
  static constexpr size_t kMaxFindings = 1 << 14;

  static auto rank(const Finding& f) { return std::tuple(f.party.block, f.sequence); }

  void fold(const Finding& finding) {
    const Key key{finding.kind, finding.party.site, finding.other.site, finding.paddingOf};
    const auto entry = findings_.find(key);
    if (entry == findings_.end()) {
      const bool isPair = finding.kind == Finding::kRace || finding.kind == Finding::kCopyInFlight;
      if (!isPair || pairs_++ < kMaxFindings) findings_.emplace(key, finding);
      return;
    }
    Finding& kept = entry->second;
    const uint64_t count = kept.count + finding.count;
    if (rank(finding) < rank(kept)) kept = finding;
    kept.count = count;
  }

  std::map<Key, Finding> findings_;
  size_t pairs_ = 0;
  uint64_t sequence_ = 0;
};

// An access as the checks see it.
struct Event {
  const Access& access;
  ByteMask pattern;  // The bytes of each lane that count, from its offset.
  Record record;     // With the footprint of the piece in hand.

  Party party(unsigned lane) const { return partyOf(record, lane); }

  static Party partyOf(const Record& record, unsigned lane) {
    return {record.block, record.warp * kWarpSize + lane, record.site, record.role,
            (record.flags & Record::kBlockScope) != 0};
  }

  // About `bytes` of the line that the lane touches.
  Finding finding(Finding::Kind kind, unsigned lane, ByteMask bytes) const {
    Finding finding;
    finding.kind = kind;
    finding.party = party(lane);
    finding.space = access.space;
    finding.address = access.offsets[lane] / kLineBytes * kLineBytes + lowestBit(bytes);
    finding.bytes = countBits(bytes);
    if (const Allocation* allocation = access.allocation) {
      finding.address += allocation->address;
      finding.allocation = {allocation->address, allocation->bytes, allocation->kind};
    }
    return finding;
  }

  ByteMask bytesOf(unsigned lane) const { return bytesOfLane(access, pattern, lane); }
};

}  // namespace warpkit::emulator::checks
