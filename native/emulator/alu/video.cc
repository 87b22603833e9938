// The scalar video instructions: arithmetic on a byte, a half or the whole of each register.
//
// sm_90 has no such instructions, and the sequences that ptxas puts in their place depart from the
// PTX manual in corners. This file gives what the GPU gives, and marks each departure with
// "ptxas:".
#include <algorithm>

#include "emulator/alu/families.h"
#include "emulator/alu/integer_math.h"
#include "emulator/alu/lanes.h"
#include "emulator/alu/relation.h"

namespace warpkit::emulator::alu {
namespace {

// A part is an index into this table.
constexpr std::string_view kPartNames[] = {"b0", "b1", "b2", "b3", "h0", "h1", ""};
constexpr unsigned kWhole = 6;
constexpr unsigned widthOfPart(unsigned part) { return part < 4 ? 8 : part < kWhole ? 16 : 32; }
constexpr unsigned startOfPart(unsigned part) { return part * widthOfPart(part) % 32; }

enum Primary : uint32_t { kAdd, kSubtract, kDistance, kMin, kMax, kLeft, kRight, kSet, kMultiply };
enum Secondary : uint32_t { kMerge, kThenAdd, kThenMin, kThenMax };

struct Video {
  uint32_t primary : 4, secondary : 2, relation : 3;
  uint32_t dPart : 3, aPart : 3, bPart : 3, dSigned : 1, aSigned : 1, bSigned : 1;
  uint32_t sat : 1, wrap : 1, plusOne : 1, negateProduct : 1, negateAddend : 1, scale : 4;
};

int64_t partOf(uint32_t value, unsigned part, bool isSigned) {
  return extend(value >> startOfPart(part), widthOfPart(part), isSigned);
}

int64_t primary(int64_t a, int64_t b, Video v) {
  const int64_t count = v.wrap ? b & 31 : minimum<int64_t>(b, 32);
  switch (v.primary) {
    case kAdd:
      return a + b;
    case kSubtract:
      return a - b;
    case kDistance:
      return absoluteDifference(a, b);
    case kMin:
      return minimum(a, b);
    case kMax:
      return maximum(a, b);
    case kLeft:
      return static_cast<int64_t>(static_cast<uint64_t>(a) << count);
    case kRight:
      return a >> count;
    default:
      return holds(v.relation, a, b);
  }
}

int64_t saturated(int64_t x, Video v) {
  // ptxas: a shift saturates to a word whatever the destination, and that word counts as signed.
  if (v.primary == kLeft || v.primary == kRight) {
    return extend(clampToBits(extend(x, 34, true), 32, v.dSigned), 32, true);
  }
  const int64_t clamped = clampToBits(x, widthOfPart(v.dPart), v.dSigned);
  // ptxas: in a byte or a half, a negative result counts as too large.
  if (v.dPart != kWhole) return x < 0 ? lowBits(widthOfPart(v.dPart) - v.dSigned) : clamped;
  // ptxas: an unsigned sum or difference has no upper limit.
  return !v.dSigned && v.primary <= kDistance ? maximum<int64_t>(x, 0) : clamped;
}

uint32_t merged(uint32_t result, uint32_t c, unsigned part) {
  const auto field = static_cast<uint32_t>(lowBits(widthOfPart(part)) << startOfPart(part));
  // ptxas: .h1 gets the upper half of the result.
  return (c & ~field) | ((widthOfPart(part) == 8 ? result << startOfPart(part) : result) & field);
}

uint32_t ternary(uint32_t a, uint32_t b, uint32_t c, Video v) {
  int64_t result = primary(partOf(a, v.aPart, v.aSigned), partOf(b, v.bPart, v.bSigned), v);
  if (v.sat) result = saturated(result, v);
  if (v.secondary == kMerge) return merged(static_cast<uint32_t>(result), c, v.dPart);
  if (v.secondary == kThenAdd) return static_cast<uint32_t>(result) + c;

  // ptxas: a sum or a difference is cut to a signed word before it is compared.
  if (v.primary <= kSubtract) result = extend(result, 32, true);
  const bool less = v.dSigned ? result < extend(c, 32, true) : static_cast<uint64_t>(result) < c;
  return less == (v.secondary == kThenMin) ? static_cast<uint32_t>(result) : c;
}

uint32_t binary(uint32_t a, uint32_t b, Video v) { return ternary(a, b, 0, v); }

uint32_t multiplyAdd(uint32_t a, uint32_t b, uint32_t c, Video v) {
  const bool isSigned = v.aSigned || v.bSigned || v.negateProduct || v.negateAddend;
  // ptxas: all three operands are signed words, whatever their types.
  const uint64_t product = extend(partOf(a, v.aPart, v.aSigned), 32, true) *
                           extend(partOf(b, v.bPart, v.bSigned), 32, true);
  const uint64_t addend = extend(c, 32, true);
  const uint64_t sum = (v.negateProduct ? 0 - product : product) +
                       (v.negateAddend ? 0 - addend : addend) + v.plusOne;
  if (!v.sat) return static_cast<uint32_t>(sum >> v.scale);
  const int64_t scaled = isSigned ? static_cast<int64_t>(sum) >> v.scale : sum >> v.scale;
  return static_cast<uint32_t>(clampToBits(scaled, 32, isSigned));
}

bool readSelectors(Mnemonic& m, Video& v) {
  const std::vector<std::string_view> given = m.takeSelectors();
  if (given.size() > 4) return false;
  unsigned parts[4] = {kWhole, kWhole, kWhole, kWhole};
  bool negated[4] = {};
  for (size_t i = 0; i < given.size(); i++) {
    negated[i] = v.primary == kMultiply && i > 0 && given[i].substr(0, 1) == "-";
    parts[i] =
        std::find(kPartNames, kPartNames + kWhole + 1, given[i].substr(negated[i])) - kPartNames;
    if (parts[i] > kWhole) return false;
  }
  v.dPart = parts[0];
  v.aPart = parts[1];
  v.bPart = parts[2];
  v.negateProduct = negated[1] != negated[2];
  v.negateAddend = negated[3];
  return parts[3] == kWhole;
}

}  // namespace

Found findVideo(Mnemonic& m) {
  // In the order of Primary.
  constexpr std::string_view kNames[] = {"vadd", "vsub", "vabsdiff", "vmin", "vmax",
                                         "vshl", "vshr", "vset",     "vmad"};
  const auto* name = std::find(std::begin(kNames), std::end(kNames), m.name);
  if (name == std::end(kNames)) return std::nullopt;
  Video v{};
  v.primary = name - kNames;

  const Type d = v.primary == kSet ? m.type() : m.takeType(), a = m.takeType(), b = m.takeType();
  if (!isWord(d) || !isWord(a) || !isWord(b) || !readSelectors(m, v)) return std::nullopt;
  v.dSigned = isSigned(d);
  v.aSigned = isSigned(a);
  v.bSigned = isSigned(b);
  v.sat = v.primary != kSet && m.take("sat");

  if (v.primary == kMultiply) {
    v.plusOne = m.take("po");
    v.scale = m.take("shr7") ? 7 : m.take("shr15") ? 15 : 0;
    const bool valid = v.dPart == kWhole && v.plusOne + v.negateProduct + v.negateAddend <= 1;
    return valid ? laneByLane<multiplyAdd>(v) : Found();
  }
  if (v.primary == kSet) {
    v.relation = takeOrdering(m);
    if (!v.relation) return std::nullopt;
  }
  if (v.primary == kLeft || v.primary == kRight) {
    v.wrap = m.take("wrap");
    if (v.bSigned || (!v.wrap && !m.take("clamp"))) return std::nullopt;
  }
  if (v.dPart == kWhole) {
    const auto secondary = m.takeOneOf({"add", "min", "max"});
    if (!secondary) return laneByLane<binary>(v);
    v.secondary = *secondary + kThenAdd;
  }
  return laneByLane<ternary>(v);
}

}  // namespace warpkit::emulator::alu
