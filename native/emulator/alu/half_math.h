// f16 and bf16 to and from float, rounding to nearest. Format does the same for any width and any
// rounding; these are the forms that vectorise. `decode` ignores the upper half of its argument.
#pragma once

#include "emulator/alu/float_math.h"

namespace warpkit::emulator::alu {

// Any NaN becomes 0x7fff.
inline uint32_t withSignOrNan(uint32_t magnitude, float of) {
  const uint32_t nan = maskIfNan(of);
  return ((magnitude | (bitsOf(of) >> 16 & 0x8000)) & ~nan) | (0x7fff & nan);
}

// Drops the low bits, with ties going to even.
template <unsigned kDropped>
uint32_t roundOff(uint32_t bits) {
  return (bits + static_cast<uint32_t>(lowBits(kDropped - 1)) + (bits >> kDropped & 1)) >> kDropped;
}

struct F16 {
  static constexpr float kLeastNormal = 0x1p-14f;

  static float decode(uint32_t bits) {
    const uint32_t magnitude = bits & 0x7fff;
    const float normal = bitCast<float>((magnitude << 13) + bitsOf(kLeastNormal / 2));
    const float small = static_cast<float>(static_cast<int32_t>(magnitude)) * 0x1p-24f;
    const uint32_t special = ~maskIfBelow(magnitude, 0x7c00u) & 0x7f800000;
    const float finite = blend(maskIfBelow(magnitude, 0x400u), small, normal);
    return bitCast<float>(bitsOf(finite) | special | (bits & 0x8000) << 16);
  }

  static uint32_t encode(float x) {
    const uint32_t magnitude = magnitudeOf(x);
    // Adding a half leaves a subnormal f16 in the low bits of the sum.
    const uint32_t small = bitsOf(bitCast<float>(magnitude) + 0.5f) - bitsOf(0.5f);
    const uint32_t normal = roundOff<13>(magnitude - bitsOf(kLeastNormal / 2));
    const uint32_t finite = blend(maskIfBelow(magnitude, bitsOf(kLeastNormal)), small, normal);
    return withSignOrNan(blend(maskIfBelow(finite, 0x7c00u), finite, 0x7c00u), x);
  }
};

struct Bf16 {
  static float decode(uint32_t bits) { return bitCast<float>(bits << 16); }
  static uint32_t encode(float x) { return withSignOrNan(roundOff<16>(magnitudeOf(x)), x); }
};

}  // namespace warpkit::emulator::alu
