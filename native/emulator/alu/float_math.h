// The rules that the GPU's floating-point instructions share, on float and double.
#pragma once

#include <cmath>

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

inline float flushIf(bool ftz, float x) {
  const int32_t least = ftz ? 0x00800000 : 0;
  const uint32_t magnitude = bitsOf(x) & ~kSignBit<float>;
  return bitCast<float>(bitsOf(x) ^ (static_cast<int32_t>(magnitude) < least ? magnitude : 0));
}

inline float flushSubnormal(float x) { return flushIf(true, x); }

// To [+0, 1], with NaN as +0.
template <class F>
F saturate(F x) {
  const BitsOf<F> limited = bitsOf(x) < bitsOf(F{1}) ? bitsOf(x) : bitsOf(F{1});
  return choose(x > 0, bitCast<F>(limited), F{0});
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
  const uint32_t nan = isNan(a) | isNan(b) ? 0u - nanWins : 0;
  return canonical(bitCast<float>(bitsOf(value) | ((bitsOf(a) ^ bitsOf(b)) & sign) | nan));
}

}  // namespace warpkit::emulator::alu
