// Logic, shifts, bit fields and bit counts.
#include "emulator/alu/families.h"
#include "emulator/alu/integer_math.h"
#include "emulator/alu/lanes.h"

namespace warpkit::emulator::alu {
namespace {

template <class U>
U bitNot(U a) {
  return ~a;
}

template <class U>
U isZero(U a) {
  return a == 0;
}

// Predicates are combined for the whole warp in one step.
template <auto F>
void onPredicates(std::byte* registers, const Operands& operands, LaneMask active) {
  const auto source = [&](int index) { return *rows::at<LaneMask>(registers, operands.at[index]); };
  if constexpr (std::is_invocable_v<decltype(F), LaneMask>) {
    rows::writeMask(registers, operands.at[0], F(source(1)), active);
  } else {
    rows::writeMask(registers, operands.at[0], F(source(1), source(2)), active);
  }
}

LaneMask same(LaneMask a) { return a; }

Found findPredicateLogic(std::string_view name) {
  if (name == "and") return Operation{onPredicates<bitAnd<LaneMask>>, 0, "ppp"};
  if (name == "or") return Operation{onPredicates<bitOr<LaneMask>>, 0, "ppp"};
  if (name == "xor") return Operation{onPredicates<bitXor<LaneMask>>, 0, "ppp"};
  if (name == "not") return Operation{onPredicates<bitNot<LaneMask>>, 0, "pp"};
  if (name == "mov") return Operation{onPredicates<same>, 0, "pp"};
  return std::nullopt;
}

uint32_t lookUp(uint32_t a, uint32_t b, uint32_t c, uint32_t table) {
  const auto choose = [](uint32_t by, uint32_t one, uint32_t zero) {
    return (by & one) | (~by & zero);
  };
  const auto row = [=](unsigned index) { return 0u - (table >> index & 1); };
  const auto byC = [=](unsigned index) { return choose(c, row(index + 1), row(index)); };
  return choose(a, choose(b, byC(6), byC(4)), choose(b, byC(2), byC(0)));
}

uint32_t lookUpBeside(uint32_t a, uint32_t b, uint32_t c, uint32_t table, bool) {
  return lookUp(a, b, c, table);
}

template <auto Combine>
bool lookUpAndTest(uint32_t a, uint32_t b, uint32_t c, uint32_t table, bool q) {
  return Combine(lookUp(a, b, c, table) != 0, q);
}

Found findLookUp(Mnemonic& m) {
  if (m.destinations == 1) return vectorised<lookUp>();
  if (m.destinations != 2) return std::nullopt;
  if (m.take("and")) return laneByLane<lookUpBeside, lookUpAndTest<bitAnd<bool>>>();
  if (m.take("or")) return laneByLane<lookUpBeside, lookUpAndTest<bitOr<bool>>>();
  return std::nullopt;
}

// Counts past the width shift every bit out.
template <class U>
U shiftLeft(U a, uint32_t count) {
  using W = Wrapping<U>;
  return static_cast<U>((W{a} << (W{count} % kBits<U>)) & (W{0} - (W{count} < kBits<U>)));
}

template <class T>
T shiftRight(T a, uint32_t count) {
  using W = Wrapping<T>;
  if constexpr (std::is_signed_v<T>) {
    return a >> minimum(count, kBits<T> - 1);
  } else {
    return static_cast<T>((W{a} >> (W{count} % kBits<T>)) & (W{0} - (W{count} < kBits<T>)));
  }
}

template <bool kClamp>
uint32_t limitCount(uint32_t count) {
  return kClamp ? minimum(count, 32u) : count % 32;
}

template <bool kLeft, bool kClamp>
uint32_t funnelShift(uint32_t low, uint32_t high, uint32_t count) {
  const uint32_t right = kLeft ? 32 - limitCount<kClamp>(count) : limitCount<kClamp>(count);
  return shiftRight(low, right) | shiftLeft(high, 32 - right);
}

template <bool kClamp>
uint32_t bitMask(uint32_t position, uint32_t length) {
  return static_cast<uint32_t>(lowBits(limitCount<kClamp>(length)) << limitCount<kClamp>(position));
}

template <class T, bool kClamp>
T extendField(T a, uint32_t length) {
  const uint32_t unused = 32 - limitCount<kClamp>(length);
  return shiftRight(static_cast<T>(shiftLeft<uint32_t>(a, unused)), unused);
}

// PTX says that only the low byte of a position or a length counts. The GPU's 64-bit forms use all.
template <class T>
uint32_t fieldOperand(uint32_t value) {
  return sizeof(T) == 4 ? value & 0xff : value;
}

template <class T>
T extractField(T a, uint32_t position, uint32_t length) {
  using U = std::make_unsigned_t<T>;
  const uint32_t unused = kBits<T> - minimum(fieldOperand<T>(length), kBits<T>);
  const U field = shiftRight(a, fieldOperand<T>(position));
  return shiftRight(static_cast<T>(shiftLeft(field, unused)), unused);
}

template <class U>
U insertField(U field, U into, uint32_t position, uint32_t length) {
  const U mask =
      shiftLeft<U>(~shiftLeft(~U{0}, fieldOperand<U>(length)), fieldOperand<U>(position));
  return (into & ~mask) | (shiftLeft(field, fieldOperand<U>(position)) & mask);
}

template <class U>
uint32_t leadingZeros(U a) {
  return kBits<U> - bitWidth(a);
}

template <class T, bool kAsShift>
uint32_t highestBit(T a) {
  using U = std::make_unsigned_t<T>;
  const bool negative = std::is_signed_v<T> && U(a) >> (kBits<T> - 1);
  const uint32_t width = bitWidth<U>(negative ? ~a : a);
  return kAsShift && width != 0 ? kBits<T> - width : width - 1;
}

template <class U>
U reverseBits(U a) {
  U mask = ~U{0};
  for (unsigned shift = kBits<U> / 2; shift > 0; shift /= 2) {
    mask ^= mask << shift;
    a = (a >> shift & mask) | (a << shift & ~mask);
  }
  return a;
}

uint32_t nthSetBit(uint32_t mask, uint32_t base, int32_t offset) {
  if (offset == 0) return base < 32 && (mask >> base & 1) ? base : ~0u;
  const int step = offset > 0 ? 1 : -1;
  for (uint32_t position = base; position < 32; position += step) {
    if ((mask >> position & 1) && (offset -= step) == 0) return position;
  }
  return ~0u;
}

// Each nibble of `selectors` picks one of eight bytes; its top bit asks for that byte's sign.
uint32_t permute(uint32_t a, uint32_t b, uint32_t selectors) {
  uint32_t result = 0;
  for (unsigned i = 0; i < 4; i++) {
    const uint32_t selector = selectors >> 4 * i;
    const uint32_t byte = (selector & 4 ? b : a) >> 8 * (selector & 3) & 0xff;
    result |= (selector & 8 ? (byte >> 7) * 0xff : byte) << 8 * i;
  }
  return result;
}

struct PermuteMode {
  uint32_t index;
};

uint32_t permuteByMode(uint32_t a, uint32_t b, uint32_t c, PermuteMode mode) {
  static constexpr uint16_t kSelectors[][4] = {
      {0x3210, 0x4321, 0x5432, 0x6543},  // f4e
      {0x5670, 0x6701, 0x7012, 0x0123},  // b4e
      {0x0000, 0x1111, 0x2222, 0x3333},  // rc8
      {0x3210, 0x3211, 0x3222, 0x3333},  // ecl
      {0x0000, 0x1110, 0x2210, 0x3210},  // ecr
      {0x1010, 0x3232, 0x1010, 0x3232},  // rc16
  };
  return permute(a, b, kSelectors[mode.index][c & 3]);
}

template <bool kClamp>
Found findCounted(Mnemonic& m, Type type) {
  if (type == Type::b32) {
    if (m.name == "shf" && m.take("l")) return vectorised<funnelShift<true, kClamp>>();
    if (m.name == "shf" && m.take("r")) return vectorised<funnelShift<false, kClamp>>();
    if (m.name == "bmsk") return laneByLane<bitMask<kClamp>>();
  }
  if (m.name == "szext" && type == Type::u32) return laneByLane<extendField<uint32_t, kClamp>>();
  if (m.name == "szext" && type == Type::s32) return laneByLane<extendField<int32_t, kClamp>>();
  return std::nullopt;
}

template <class U>
Found findUntyped(Mnemonic& m) {
  if (m.name == "and") return vectorised<bitAnd<U>>();
  if (m.name == "or") return vectorised<bitOr<U>>();
  if (m.name == "xor") return vectorised<bitXor<U>>();
  if (m.name == "not") return vectorised<bitNot<U>>();
  if (m.name == "cnot") return laneByLane<isZero<U>>();
  if (m.name == "shl") return vectorised<shiftLeft<U>>();
  if constexpr (sizeof(U) >= 4) {
    if (m.name == "popc") return vectorised<popCount<U>>();
    if (m.name == "clz") return vectorised<leadingZeros<U>>();
    if (m.name == "brev") return vectorised<reverseBits<U>>();
    if (m.name == "bfi") return vectorised<insertField<U>>();
  }
  if constexpr (sizeof(U) == 4) {
    if (m.name == "lop3") return findLookUp(m);
    if (m.name == "fns") return laneByLane<nthSetBit>();
    if (m.name == "prmt") {
      const auto mode = m.takeOneOf({"f4e", "b4e", "rc8", "ecl", "ecr", "rc16"});
      return mode ? laneByLane<permuteByMode>(PermuteMode{*mode}) : vectorised<permute>();
    }
  }
  return std::nullopt;
}

template <class T>
Found findOfWidth(Mnemonic& m, Type type) {
  if (m.name == "shr") return vectorised<shiftRight<T>>();
  if constexpr (std::is_unsigned_v<T>) {
    if (isUntyped(type)) return findUntyped<T>(m);
  }
  if constexpr (sizeof(T) >= 4) {
    if (m.name == "bfe") return vectorised<extractField<T>>();
    if (m.name == "bfind") {
      return m.take("shiftamt") ? laneByLane<highestBit<T, true>>()
                                : laneByLane<highestBit<T, false>>();
    }
  }
  return std::nullopt;
}

}  // namespace

Found findBitwise(Mnemonic& m) {
  const Type type = m.takeType();
  if (type == Type::pred) return m.destinations == 1 ? findPredicateLogic(m.name) : std::nullopt;
  if (m.take("clamp")) return findCounted<true>(m, type);
  if (m.take("wrap")) return findCounted<false>(m, type);
  return withInteger(type, [&](auto zero) { return findOfWidth<decltype(zero)>(m, type); });
}

}  // namespace warpkit::emulator::alu
