// The families of instructions, one to a file. Each gives nothing for an instruction of another.
#pragma once

#include "emulator/alu/alu.h"
#include "emulator/alu/mnemonic.h"

namespace warpkit::emulator::alu {

using Found = std::optional<Operation>;

Found findInteger(Mnemonic& mnemonic);
Found findCarrying(Mnemonic& mnemonic);
Found findBitwise(Mnemonic& mnemonic);
Found findMove(Mnemonic& mnemonic);
Found findPacked(Mnemonic& mnemonic);
Found findVideo(Mnemonic& mnemonic);
Found findFloat(Mnemonic& mnemonic);
Found findHalf(Mnemonic& mnemonic);
Found findApproximate(Mnemonic& mnemonic);
Found findComparison(Mnemonic& mnemonic);
Found findConversion(Mnemonic& mnemonic);

// Calls `make` with a zero of the C++ type for a PTX integer type of 16, 32 or 64 bits. Untyped
// bits count as unsigned.
template <class Make>
Found withInteger(Type type, Make make) {
  if (!isInteger(type) && !isUntyped(type)) return std::nullopt;
  switch (widthOf(type)) {
    case 16:
      return isSigned(type) ? Found(make(int16_t{})) : Found(make(uint16_t{}));
    case 32:
      return isSigned(type) ? Found(make(int32_t{})) : Found(make(uint32_t{}));
    case 64:
      return isSigned(type) ? Found(make(int64_t{})) : Found(make(uint64_t{}));
    default:
      return std::nullopt;
  }
}

}  // namespace warpkit::emulator::alu
