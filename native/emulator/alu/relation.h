// A comparison operator, as the set of outcomes for which it holds.
#pragma once

#include "emulator/alu/mnemonic.h"

namespace warpkit::emulator::alu {

using Relation = uint8_t;
constexpr Relation kLess = 1, kEqual = 2, kGreater = 4, kUnordered = 8;

template <class T>
constexpr bool holds(Relation relation, T a, T b) {
  return relation & (a < b ? kLess : a == b ? kEqual : a > b ? kGreater : kUnordered);
}

// One of the six operators that every ordered type has; 0 if there is none.
inline Relation takeOrdering(Mnemonic& m) {
  const auto index = m.takeOneOf({"lt", "eq", "le", "gt", "ne", "ge"});
  return index ? *index + 1 : 0;
}

}  // namespace warpkit::emulator::alu
