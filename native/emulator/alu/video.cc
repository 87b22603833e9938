// The scalar video instructions: arithmetic on a byte, a half or the whole of each register.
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
      return extend(static_cast<uint64_t>(a) << count, 34, true);
    case kRight:
      return a >> count;
    default:
      return holds(v.relation, a, b);
  }
}

uint32_t ternary(uint32_t a, uint32_t b, uint32_t c, Video v) {
  int64_t result = primary(partOf(a, v.aPart, v.aSigned), partOf(b, v.bPart, v.bSigned), v);
  if (v.sat) result = clampToBits(result, widthOfPart(v.dPart), v.dSigned);
  const int64_t other = extend(c, 32, v.dSigned);
  if (v.secondary == kThenAdd) return static_cast<uint32_t>(result + other);
  if (v.secondary == kThenMin) return static_cast<uint32_t>(minimum(result, other));
  if (v.secondary == kThenMax) return static_cast<uint32_t>(maximum(result, other));
  const auto field = static_cast<uint32_t>(lowBits(widthOfPart(v.dPart)) << startOfPart(v.dPart));
  return (c & ~field) | (static_cast<uint32_t>(result) << startOfPart(v.dPart) & field);
}

uint32_t binary(uint32_t a, uint32_t b, Video v) { return ternary(a, b, 0, v); }

uint32_t multiplyAdd(uint32_t a, uint32_t b, uint32_t c, Video v) {
  const bool isSigned = v.aSigned || v.bSigned || v.negateProduct || v.negateAddend;
  const uint64_t product =
      multiply<uint64_t>(partOf(a, v.aPart, v.aSigned), partOf(b, v.bPart, v.bSigned));
  const uint64_t addend = extend(c, 32, isSigned);
  const uint64_t sum = (v.negateProduct ? 0 - product : product) +
                       (v.negateAddend ? 0 - addend : addend) + v.plusOne;
  if (!v.sat) return static_cast<uint32_t>(sum >> v.scale);
  return static_cast<uint32_t>(isSigned
                                   ? clampToBits(static_cast<int64_t>(sum) >> v.scale, 32, true)
                                   : minimum(sum >> v.scale, lowBits(32)));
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

  const Type d = v.primary == kSet ? Type::u32 : m.takeType(), a = m.takeType(), b = m.takeType();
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
