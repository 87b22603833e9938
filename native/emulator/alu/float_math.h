// The rules that the GPU's floating-point instructions share, on float and double.
#pragma once

#include <cmath>
#include <limits>

#include "emulator/alu/bit_math.h"

namespace warpkit::emulator::alu {

template <class F>
using BitsOf = std::conditional_t<sizeof(F) == 4, uint32_t, uint64_t>;

template <class F>
constexpr BitsOf<F> kSignBit = BitsOf<F>{1} << (kBits<F> - 1);

template <class F>
BitsOf<F> bitsOf(F x) {
  return bitCast<BitsOf<F>>(x);
}

// Compilers turn a choice between floats into a branch, and that stops a loop from vectorising. So
// choices are made on the bits, and where several follow one another, with no `bool` to branch on.
template <class F>
F blend(BitsOf<F> mask, F a, F b) {
  return bitCast<F>((bitsOf(a) & mask) | (bitsOf(b) & ~mask));
}

template <class F>
F choose(bool condition, F a, F b) {
  return blend(BitsOf<F>{0} - condition, a, b);
}

// All ones if a < b. Neither may have its top bit set.
template <class U>
U maskIfBelow(U a, U b) {
  return static_cast<U>(static_cast<std::make_signed_t<U>>(a - b) >> (kBits<U> - 1));
}

template <class F>
BitsOf<F> magnitudeOf(F x) {
  return bitsOf(x) & ~kSignBit<F>;
}

template <class F>
BitsOf<F> maskIfNan(F x) {
  return maskIfBelow(bitsOf(std::numeric_limits<F>::infinity()), magnitudeOf(x));
}

template <class F>
bool isNan(F x) {
  return x != x;
}

// Every f32 operation that computes a NaN gives this one.
inline float canonical(float x) { return choose(isNan(x), bitCast<float>(0x7fffffffu), x); }

inline double quieted(double nan) { return bitCast<double>(bitsOf(nan) | uint64_t{1} << 51); }

// An f64 operation passes on one of its NaN operands, and otherwise makes a negative one.
template <class... Operands>
double withNanOf(double result, Operands... operands) {
  double nan = bitCast<double>(uint64_t{0xfff8} << 48);
  ((nan = choose(isNan(operands), operands, nan)), ...);
  return choose(isNan(result), quieted(nan), result);
}

inline float flushIf(bool ftz, float x) {
  const uint32_t flushed = maskIfBelow(magnitudeOf(x), uint32_t{ftz} << 23);
  return bitCast<float>(bitsOf(x) ^ (magnitudeOf(x) & flushed));
}

inline float flushSubnormal(float x) { return flushIf(true, x); }

// To [+0, 1], with NaN as +0.
template <class F>
F saturate(F x) {
  const BitsOf<F> negative = BitsOf<F>{0} - (bitsOf(x) >> (kBits<F> - 1));
  const F limited = blend(maskIfBelow(magnitudeOf(x), bitsOf(F{1})), x, F{1});
  return blend(negative | maskIfNan(x), F{0}, limited);
}

// A NaN loses to a number, and -0 is less than +0.
template <bool kMaximum, class F>
F extremum(F a, F b) {
  const F ofEquals = bitCast<F>(kMaximum ? bitsOf(a) & bitsOf(b) : bitsOf(a) | bitsOf(b));
  return choose(a == b, ofEquals, choose((kMaximum ? a > b : a < b) | isNan(b), a, b));
}

// min and max with their .NaN and .xorsign.abs modifiers.
template <bool kMaximum>
float extremum(float a, float b, bool nanWins, bool xorSign) {
  const uint32_t sign = uint32_t{xorSign} << 31;
  const float value =
      extremum<kMaximum>(bitCast<float>(bitsOf(a) & ~sign), bitCast<float>(bitsOf(b) & ~sign));
  const uint32_t nan = (maskIfNan(a) | maskIfNan(b)) & (0u - nanWins);
  return canonical(bitCast<float>(bitsOf(value) | ((bitsOf(a) ^ bitsOf(b)) & sign) | nan));
}

}  // namespace warpkit::emulator::alu
