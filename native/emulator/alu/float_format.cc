#include "emulator/alu/float_format.h"

#include <algorithm>
#include <limits>

#include "emulator/alu/float_math.h"

namespace warpkit::emulator::alu {

double Format::decode(uint64_t bits) const {
  if (fractionBits == kF64.fractionBits) return bitCast<double>(bits);
  const uint64_t magnitude = bits & nan();
  double value;
  if (magnitude > greatest()) {
    value = hasInfinity && magnitude == infinity() ? std::numeric_limits<double>::infinity()
                                                   : std::numeric_limits<double>::quiet_NaN();
  } else {
    // Placed in a double's fields, the number is right but for the bias, subnormal or not. Going
    // by way of a normal double avoids the processor's slow path.
    const bool subnormal = magnitude < leastNormal();
    const uint64_t rebias = uint64_t(kF64.bias() - bias() + subnormal) << kF64.fractionBits;
    value = bitCast<double>((magnitude << (kF64.fractionBits - fractionBits)) + rebias);
    if (subnormal) value -= bitCast<double>(rebias);
  }
  return bits & sign() ? -value : value;
}

uint64_t Format::encode(double value, Rounding rounding) const {
  if (isNan(value)) return nan();
  const bool negative = std::signbit(value);
  if (std::isinf(value)) return (negative ? sign() : 0) | (hasInfinity ? infinity() : greatest());
  const uint64_t magnitude = bitsOf(value) & kF64.nan();
  const int field = std::max(static_cast<int>(magnitude >> kF64.fractionBits), 1);
  const uint64_t significand = magnitude - (field - 1) * kF64.leastNormal();
  return round(negative, significand, kF64.fractionBits, field - kF64.bias(), rounding);
}

uint64_t Format::encodeInteger(bool negative, uint64_t magnitude, Rounding rounding) const {
  const int top = int(bitWidth(magnitude)) - 1;
  return round(negative, magnitude, top, top, rounding);
}

uint64_t Format::round(bool negative, uint64_t significand, int top, int exponent,
                       Rounding rounding) const {
  const uint64_t signBit = negative ? sign() : 0;
  if (significand == 0) return signBit;
  const bool outward = rounding == (negative ? Rounding::down : Rounding::up);

  // Subnormal numbers are spaced like those whose exponent field is 1.
  const int field = std::max(exponent + bias(), 1);
  const int excess = top - int(fractionBits) + field - (exponent + bias());
  uint64_t kept;
  if (excess <= 0) {
    kept = significand << -excess;
  } else if (excess > 64) {
    kept = outward;
  } else {
    const uint64_t lost = significand & lowBits(excess);
    const uint64_t half = uint64_t{1} << (excess - 1);
    kept = significand >> (excess - 1) >> 1;
    kept += rounding == Rounding::nearest ? lost > half || (lost == half && (kept & 1))
                                          : outward && lost != 0;
  }

  // The leading bit of `kept`, and any carry out of it, add to the exponent field.
  const uint64_t magnitude = (field - 1) * leastNormal() + kept;
  if (magnitude <= greatest()) return signBit | magnitude;
  const bool overflows = hasInfinity && (outward || rounding == Rounding::nearest);
  return signBit | (overflows ? infinity() : greatest());
}

}  // namespace warpkit::emulator::alu
