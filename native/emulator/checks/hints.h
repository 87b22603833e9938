// What the code around an access says about it. lib/emulator/findings/access-hints.ts works it out.
#pragma once

#include <cstdint>
#include <optional>

namespace warpkit::emulator::checks {

class Hints {
 public:
  explicit Hints(uint32_t bits) : bits_(bits) {}

  // A volatile access to data, as opposed to a flag.
  bool isData() const { return bits_ & 1; }
  // A plain load that only guesses the value for an atomic which follows, as in a CAS loop.
  bool guessesForAtomic() const { return bits_ & 2; }
  // An atomic that changes nothing, such as atomicAdd(p, 0).
  bool onlyReads() const { return bits_ & 4; }
  // One of several loads that copy an object.
  bool isPartOfCopy() const { return bits_ & 8; }
  // It may read what nothing wrote, as an exchange or the setting of a bit field does.
  bool needsNoValue() const { return bits_ & 16; }
  bool isInLoop() const { return bits_ & 32; }
  // A load whose value goes into a shuffle, a vote or the like.
  bool feedsShuffle() const { return bits_ & 64; }

  // The kernel parameter from which the address is derived.
  std::optional<unsigned> parameter() const {
    const unsigned number = bits_ >> 7 & 0x1ff;
    return number ? std::optional(number - 1) : std::nullopt;
  }

  // Of a load, bit n for byte n: whether the code does more with it than move it and store it.
  uint16_t computedBytes() const { return bits_ >> 16; }

 private:
  uint32_t bits_;
};

}  // namespace warpkit::emulator::checks
