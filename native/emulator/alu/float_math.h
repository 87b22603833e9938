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

// `condition ? a : b` on the bits. Compilers keep a choice between floats as a branch, in case
// computing one of them traps, and that stops a loop from vectorising.
template <class F>
F choose(bool condition, F a, F b) {
  const BitsOf<F> mask = BitsOf<F>{0} - condition;
  return bitCast<F>((bitsOf(a) & mask) | (bitsOf(b) & ~mask));
}

template <class F>
bool isNan(F x) {
  return x != x;
}

// Every f32 operation that computes a NaN gives this one.
inline float canonical(float x) { return choose(isNan(x), bitCast<float>(0x7fffffffu), x); }

inline double quieted(double nan) { return bitCast<double>(bitsOf(nan) | uint64_t{1} << 51); }

// An f64 operation passes on the first of its NaN operands, and otherwise makes a negative one.
template <class... Operands>
double withNanOf(double result, Operands... lastToFirst) {
  double nan = bitCast<double>(uint64_t{0xfff8} << 48);
  ((nan = choose(isNan(lastToFirst), lastToFirst, nan)), ...);
  return choose(isNan(result), quieted(nan), result);
}

inline float flushSubnormal(float x) {
  const uint32_t bits = bitsOf(x);
  return bitCast<float>(bits & 0x7f800000 ? bits : bits & kSignBit<float>);
}

inline float flushIf(bool ftz, float x) { return choose(ftz, flushSubnormal(x), x); }

// To [+0, 1], with NaN as +0.
template <class F>
F saturate(F x) {
  return choose(x > 0, choose(x < 1, x, F{1}), F{0});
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
  const uint32_t sign = xorSign ? kSignBit<float> : 0;
  const float value =
      extremum<kMaximum>(bitCast<float>(bitsOf(a) & ~sign), bitCast<float>(bitsOf(b) & ~sign));
  const float result = bitCast<float>(bitsOf(value) | ((bitsOf(a) ^ bitsOf(b)) & sign));
  const bool nan = nanWins & (isNan(a) | isNan(b));
  return canonical(choose(nan, std::numeric_limits<float>::quiet_NaN(), result));
}

}  // namespace warpkit::emulator::alu
