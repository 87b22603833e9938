// The bit utilities that C++17 lacks, written without branches so that loops over them vectorise.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

namespace warpkit::emulator::alu {

template <class T>
constexpr unsigned kBits = 8 * sizeof(T);

template <class To, class From>
To bitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(static_cast<void*>(&to), &from, sizeof to);
  return to;
}

// `count` may be anything from 0 to 64.
constexpr uint64_t lowBits(unsigned count) {
  return count < 64 ? (uint64_t{1} << count) - 1 : ~uint64_t{0};
}

// The low `count` bits of `value` (at least one), extended by sign or by zero.
constexpr int64_t extend(uint64_t value, unsigned count, bool isSigned) {
  const uint64_t sign = uint64_t{isSigned} << (count - 1);
  return static_cast<int64_t>(((value & lowBits(count)) ^ sign) - sign);
}

// Clamps to the range of an integer type of fewer than 64 bits.
constexpr int64_t clampToBits(int64_t value, unsigned count, bool isSigned) {
  const int64_t most = static_cast<int64_t>(lowBits(count - isSigned));
  const int64_t least = isSigned ? -most - 1 : 0;
  return value < least ? least : value > most ? most : value;
}

template <class U>
constexpr uint32_t popCount(U x) {
  constexpr U kOnes = ~U{0};
  x -= (x >> 1) & (kOnes / 3);
  x = (x & (kOnes / 5)) + ((x >> 2) & (kOnes / 5));
  x = (x + (x >> 4)) & (kOnes / 17);
  return static_cast<uint32_t>((x * (kOnes / 255)) >> (kBits<U> - 8));
}

// The position of the highest set bit, plus one; 0 for 0.
template <class U>
constexpr uint32_t bitWidth(U x) {
  x |= x >> 1;
  x |= x >> 2;
  x |= x >> 4;
  x |= x >> 8;
  x |= x >> 16;
  x |= x >> kBits<U> / 2;
  return popCount(x);
}

// The upper half of the full product.
template <class T>
constexpr T multiplyHigh(T a, T b) {
  if constexpr (sizeof(T) < 8) {
    using Wide = std::conditional_t<std::is_signed_v<T>, int64_t, uint64_t>;
    return static_cast<T>((Wide{a} * Wide{b}) >> kBits<T>);
  } else {
    constexpr uint64_t kLow = lowBits(32);
    const uint64_t x = a, y = b;
    const uint64_t first = (x >> 32) * (y & kLow) + ((x & kLow) * (y & kLow) >> 32);
    const uint64_t second = (x & kLow) * (y >> 32) + (first & kLow);
    uint64_t high = (x >> 32) * (y >> 32) + (first >> 32) + (second >> 32);
    if constexpr (std::is_signed_v<T>) high -= (a < 0 ? y : 0) + (b < 0 ? x : 0);
    return static_cast<T>(high);
  }
}

}  // namespace warpkit::emulator::alu
