#include "emulator/checks/unwritten.h"

#include <algorithm>

#include "emulator/checks/hints.h"

namespace warpkit::emulator::checks {

namespace {

// Padding runs from the end of a member up to a multiple of the struct's alignment at most, so the
// aligned unit that holds it also holds a written byte below it.
uint32_t leastAlignmentToPad(unsigned byte, ByteMask written) {
  for (unsigned unit = 2; unit <= kLineBytes; unit *= 2) {
    if (written & bitsBelow(byte) & ~bitsBelow(byte & ~(unit - 1))) return unit;
  }
  return Finding::kNoPadding;
}

}  // namespace

void reportUnwritten(const Event& event, ByteMask written, FindingLog& log) {
  const Access& access = event.access;
  const ByteMask computed =
      access.kind == AccessKind::kLoad ? Hints(access.hints).computedBytes() : event.pattern;
  for (const unsigned lane :
       Bits(event.record.footprint().lanesAt(event.record.bytes & ~written))) {
    const ByteMask missing = event.bytesOf(lane) & ~written;
    const ByteMask missed = missing & bytesOfLane(access, computed, lane);
    Finding finding = event.finding(Finding::kUnwritten, lane, missed ? missed : missing);
    finding.paddingOf = missed ? Finding::kNoPadding : 0;
    for (const unsigned byte : Bits(missed ? 0 : missing)) {
      finding.paddingOf = std::max(finding.paddingOf, leastAlignmentToPad(byte, written));
    }
    finding.inCopy = missing != event.bytesOf(lane) || Hints(access.hints).isPartOfCopy();
    log.add(finding);
  }
}

}  // namespace warpkit::emulator::checks
