#include "emulator/checks/windows.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "emulator/checks/hints.h"

namespace warpkit::emulator::checks {

namespace {

using Range = WatchedAllocation::Range;

// Where the argument from which the access is derived points, if a window starts there. That
// catches an overrun into another argument's part of the same buffer.
std::optional<uint64_t> originOf(const Access& access, const std::vector<Range>& ranges,
                                 const Launch& launch) {
  const std::optional<unsigned> index = Hints(access.hints).parameter();
  const std::vector<Parameter>& parameters = launch.kernel->parameters;
  uint64_t address;
  if (!index || *index >= parameters.size() || parameters[*index].bytes != sizeof address)
    return {};
  std::memcpy(&address, launch.parameters.data() + parameters[*index].offset, sizeof address);
  const uint64_t offset = address - access.allocation->address;
  for (const Range& range : ranges) {
    if (range.begin == offset) return offset;
  }
  return {};
}

uint64_t overshoot(const Range& range, uint64_t begin, uint64_t end) {
  return begin < range.begin ? range.begin - begin : end > range.end ? end - range.end : 0;
}

}  // namespace

LaneMask checkWindows(const Event& event, const std::vector<Range>& ranges, const Launch& launch,
                      FindingLog& log) {
  const Access& access = event.access;
  const std::optional<uint64_t> origin = originOf(access, ranges, launch);
  unsigned last = 0;
  for (const unsigned byte : Bits(event.pattern)) last = byte;

  LaneMask inside = access.lanes;
  for (const unsigned lane : Bits(access.lanes)) {
    const uint64_t begin = access.offsets[lane] + lowestBit(event.pattern);
    const uint64_t end = access.offsets[lane] + last + 1;
    uint64_t least = ~uint64_t{0};
    uint32_t nearest = 0;
    for (const Range& range : ranges) {
      if (origin && range.begin != *origin) continue;
      const uint64_t distance = overshoot(range, begin, end);
      if (distance < least) nearest = range.window;
      least = std::min(least, distance);
    }
    if (least == 0) continue;
    Finding finding = event.finding(Finding::kOutsideWindow, lane, event.bytesOf(lane));
    finding.window = nearest;
    log.add(finding);
    inside &= ~laneBit(lane);
  }
  return inside;
}

}  // namespace warpkit::emulator::checks
