// Binary floating-point formats of any width, and rounding into them in software.
#pragma once

#include "emulator/alu/bit_math.h"
#include "emulator/alu/mnemonic.h"

namespace warpkit::emulator::alu {

struct Format {
  unsigned exponentBits;
  unsigned fractionBits;
  // e4m3 spends its top exponent on numbers, all but one NaN.
  bool hasInfinity = true;

  constexpr int bias() const { return (1 << (exponentBits - 1)) - 1; }
  constexpr uint64_t sign() const { return uint64_t{1} << (exponentBits + fractionBits); }
  constexpr uint64_t leastNormal() const { return uint64_t{1} << fractionBits; }
  constexpr uint64_t infinity() const { return sign() - leastNormal(); }
  constexpr uint64_t nan() const { return sign() - 1; }
  constexpr uint64_t greatest() const { return (hasInfinity ? infinity() : nan()) - 1; }

  constexpr uint64_t flushed(uint64_t bits) const {
    return bits & infinity() ? bits : bits & sign();
  }

  // Exact, but for a NaN's payload.
  double decode(uint64_t bits) const;

  // Any NaN becomes nan(). A format with no infinity saturates.
  uint64_t encode(double value, Rounding rounding = Rounding::nearest) const;

  uint64_t encodeInteger(bool negative, uint64_t magnitude, Rounding rounding) const;

 private:
  // Bit `top` of `significand` is its leading one, and is worth 2^exponent.
  uint64_t round(bool negative, uint64_t significand, int top, int exponent,
                 Rounding rounding) const;
};

inline constexpr Format kE4m3{4, 3, false};
inline constexpr Format kE5m2{5, 2};
inline constexpr Format kF16{5, 10};
inline constexpr Format kBf16{8, 7};
inline constexpr Format kTf32{8, 10};
inline constexpr Format kF32{8, 23};
inline constexpr Format kF64{11, 52};

// The format of a floating-point type, or of each half of a pair.
constexpr const Format& formatOf(Type type) {
  if (isF16(type)) return kF16;
  if (isBf16(type)) return kBf16;
  if (type == Type::e4m3x2) return kE4m3;
  if (type == Type::e5m2x2) return kE5m2;
  return type == Type::tf32 ? kTf32 : type == Type::f32 ? kF32 : kF64;
}

// Applies `f` to the low halves of 32-bit registers and, for a pair, to the high halves too.
template <class F, class... Registers>
uint32_t onHalves(bool pair, F f, Registers... registers) {
  const uint32_t low = static_cast<uint32_t>(f((registers & 0xffff)...));
  return pair ? low | static_cast<uint32_t>(f((registers >> 16)...)) << 16 : low;
}

}  // namespace warpkit::emulator::alu
