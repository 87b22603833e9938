#include "emulator/alu/alu.h"

#include "emulator/alu/families.h"

namespace warpkit::emulator::alu {

std::optional<Operation> findOperation(std::string_view opcode, unsigned destinations,
                                       unsigned sources) {
  const Mnemonic whole(opcode, destinations, sources);
  const bool mayHaveSeveralResults =
      whole.name == "setp" || whole.name == "mov" || whole.name == "lop3";
  if (destinations != 1 && !mayHaveSeveralResults) return std::nullopt;

  for (const auto find :
       {findMove, findInteger, findFloat, findComparison, findBitwise, findConversion,
        findApproximate, findHalf, findCarrying, findPacked, findVideo}) {
    Mnemonic mnemonic = whole;
    Found found = find(mnemonic);
    if (found && mnemonic.exhausted() && found->signature.size() == destinations + sources) {
      return found;
    }
  }
  return std::nullopt;
}

}  // namespace warpkit::emulator::alu
