// Instructions on the bytes or halves of a register: the 16x2 types, dot products, cvt.pack and the
// SIMD video instructions.
#include "emulator/alu/families.h"
#include "emulator/alu/integer_math.h"
#include "emulator/alu/lanes.h"
#include "emulator/alu/relation.h"

namespace warpkit::emulator::alu {
namespace {

template <class T, auto F, bool kRelu = false>
uint32_t onBothHalves(uint32_t a, uint32_t b) {
  const auto one = [](uint32_t x, uint32_t y) -> uint32_t {
    const T result = F(static_cast<T>(x), static_cast<T>(y));
    return static_cast<uint16_t>(kRelu ? maximum(result, T{0}) : result);
  };
  return one(a, b) | one(a >> 16, b >> 16) << 16;
}

template <class T>
Found findOnHalves(Mnemonic& m) {
  if (m.name == "add") return vectorised<onBothHalves<T, add<T>>>();
  if (std::is_signed_v<T> && m.take("relu")) {
    if (m.name == "min") return laneByLane<onBothHalves<T, minimum<T>, true>>();
    if (m.name == "max") return laneByLane<onBothHalves<T, maximum<T>, true>>();
  }
  if (m.name == "min") return vectorised<onBothHalves<T, minimum<T>>>();
  if (m.name == "max") return vectorised<onBothHalves<T, maximum<T>>>();
  return std::nullopt;
}

struct Dot {
  bool aSigned, bSigned;
  uint16_t firstByte;
};

template <unsigned kParts>
uint32_t dot(uint32_t a, uint32_t b, uint32_t c, Dot d) {
  constexpr unsigned kWidth = 32 / kParts;
  for (unsigned i = 0; i < kParts; i++) {
    c += static_cast<uint32_t>(extend(a >> kWidth * i, kWidth, d.aSigned) *
                               extend(b >> 8 * (d.firstByte + i), 8, d.bSigned));
  }
  return c;
}

Found findDot(Mnemonic& m) {
  const Type a = m.takeType(), b = m.takeType();
  if (!isWord(a) || !isWord(b)) return std::nullopt;
  if (m.name == "dp4a") return laneByLane<dot<4>>(Dot{isSigned(a), isSigned(b), 0});
  const auto half = m.takeOneOf({"lo", "hi"});
  if (!half) return std::nullopt;
  return laneByLane<dot<2>>(Dot{isSigned(a), isSigned(b), uint16_t(2 * *half)});
}

struct Pack {
  uint16_t width, isSigned;
};

uint32_t packOnto(int32_t a, int32_t b, uint32_t c, Pack p) {
  const auto field = [&](int32_t x) {
    return clampToBits(x, p.width, p.isSigned) & lowBits(p.width);
  };
  return static_cast<uint32_t>((uint64_t{c} << p.width | field(a)) << p.width | field(b));
}

uint32_t pack(int32_t a, int32_t b, Pack p) { return packOnto(a, b, 0, p); }

Found findPack(Mnemonic& m) {
  Pack p{};
  if (const auto tiny = m.takeOneOf({"u2", "s2", "u4", "s4"})) {
    p = {uint16_t(2 << *tiny / 2), uint16_t(*tiny % 2)};
  } else {
    const Type type = m.takeType();
    if (!isInteger(type) || widthOf(type) > 16) return std::nullopt;
    p = {uint16_t(widthOf(type)), isSigned(type)};
  }
  if (!m.take("sat") || m.takeType() != Type::s32) return std::nullopt;
  if (p.width == 16) return laneByLane<pack>(p);
  return m.takeType() == Type::b32 ? laneByLane<packOnto>(p) : Found();
}

enum Finish : uint32_t { kMerge, kAccumulate, kSaturateUnsigned, kSaturateSigned };

// Each part of an operand is picked from those of both registers by three bits of `aParts` or
// `bParts`. `written` has a bit for each part of the result.
struct Simd {
  uint32_t aParts : 12, bParts : 12, written : 4, aSigned : 1, bSigned : 1, finish : 2;
};

int64_t average(int64_t a, int64_t b) { return (a + b + (a + b >= 0)) >> 1; }

template <Relation kRelation>
int64_t compare(int64_t a, int64_t b) {
  return holds(kRelation, a, b);
}

uint32_t onParts(int64_t (*f)(int64_t, int64_t), unsigned width, uint64_t both, uint32_t c,
                 Simd s) {
  for (unsigned i = 0; i < 32 / width; i++) {
    if (!(s.written >> i & 1)) continue;
    const auto part = [&](uint32_t parts, bool isSigned) {
      return extend(both >> width * (parts >> 3 * i & 7), width, isSigned);
    };
    int64_t result = f(part(s.aParts, s.aSigned), part(s.bParts, s.bSigned));
    if (s.finish >= kSaturateUnsigned)
      result = clampToBits(result, width, s.finish == kSaturateSigned);
    const auto bits = static_cast<uint32_t>(result);
    const auto field = static_cast<uint32_t>(lowBits(width) << width * i);
    c = s.finish == kAccumulate ? c + bits : (c & ~field) | (bits << width * i & field);
  }
  return c;
}

template <auto F, unsigned kWidth>
uint32_t simd(uint32_t a, uint32_t b, uint32_t c, Simd s) {
  return onParts(F, kWidth, uint64_t{b} << 32 | a, c, s);
}

template <auto F>
Operation simdOf(unsigned parts, Simd s) {
  return parts == 2 ? laneByLane<simd<F, 16>>(s) : laneByLane<simd<F, 8>>(s);
}

// The digits of a selector such as "b3210", if each is below `limit`.
std::optional<std::string_view> digitsOf(std::string_view selector, unsigned parts,
                                         unsigned limit) {
  if (selector.size() < 2 || selector[0] != (parts == 2 ? 'h' : 'b')) return std::nullopt;
  selector.remove_prefix(1);
  const bool valid =
      selector.find_first_not_of(std::string_view("01234567", limit)) == selector.npos;
  return valid ? std::optional(selector) : std::nullopt;
}

bool readSelectors(Mnemonic& m, unsigned parts, Simd& s) {
  const std::vector<std::string_view> given = m.takeSelectors();
  if (given.size() != 4 || !given[3].empty()) return false;
  const std::string_view first = parts == 2 ? "h10" : "b3210",
                         second = parts == 2 ? "h32" : "b7654";
  const auto d = digitsOf(given[0].empty() ? first : given[0], parts, parts);
  const auto a = digitsOf(given[1].empty() ? first : given[1], parts, 2 * parts);
  const auto b = digitsOf(given[2].empty() ? second : given[2], parts, 2 * parts);
  if (!d || !a || !b || a->size() != parts || b->size() != parts) return false;
  for (const char digit : *d) s.written |= 1 << (digit - '0');
  for (const char digit : *a) s.aParts = s.aParts << 3 | (digit - '0');
  for (const char digit : *b) s.bParts = s.bParts << 3 | (digit - '0');
  return true;
}

Found findSimd(Mnemonic& m) {
  const unsigned parts = m.name.back() - '0';
  const std::string_view name = m.name.substr(0, m.name.size() - 1);
  const Type d = name == "vset" ? Type::u32 : m.takeType(), a = m.takeType(), b = m.takeType();
  Simd s{};
  if (!isWord(d) || !isWord(a) || !isWord(b) || !readSelectors(m, parts, s)) return std::nullopt;
  s.aSigned = isSigned(a);
  s.bSigned = isSigned(b);
  if (m.take("add")) {
    s.finish = kAccumulate;
  } else if (name != "vset" && m.take("sat")) {
    s.finish = isSigned(d) ? kSaturateSigned : kSaturateUnsigned;
  }

  if (name == "vadd") return simdOf<add<int64_t>>(parts, s);
  if (name == "vsub") return simdOf<subtract<int64_t>>(parts, s);
  if (name == "vavrg") return simdOf<average>(parts, s);
  if (name == "vabsdiff") return simdOf<absoluteDifference<int64_t>>(parts, s);
  if (name == "vmin") return simdOf<minimum<int64_t>>(parts, s);
  if (name == "vmax") return simdOf<maximum<int64_t>>(parts, s);
  const Relation relation = name == "vset" ? takeOrdering(m) : 0;
  if (!relation) return std::nullopt;
  constexpr Operation (*kByRelation[])(unsigned, Simd) = {simdOf<compare<1>>, simdOf<compare<2>>,
                                                          simdOf<compare<3>>, simdOf<compare<4>>,
                                                          simdOf<compare<5>>, simdOf<compare<6>>};
  return kByRelation[relation - 1](parts, s);
}

}  // namespace

Found findPacked(Mnemonic& m) {
  if (m.name == "dp4a" || m.name == "dp2a") return findDot(m);
  if (m.name == "cvt") return m.take("pack") ? findPack(m) : std::nullopt;
  if (m.name.size() > 1 && m.name[0] == 'v' && (m.name.back() == '2' || m.name.back() == '4')) {
    return findSimd(m);
  }
  const Type type = m.takeType();
  if (type == Type::u16x2) return findOnHalves<uint16_t>(m);
  if (type == Type::s16x2) return findOnHalves<int16_t>(m);
  return std::nullopt;
}

}  // namespace warpkit::emulator::alu
