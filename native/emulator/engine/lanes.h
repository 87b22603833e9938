// Rows of registers, and loops over the lanes of a mask.
#pragma once

#include <bitset>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "emulator/alu/alu.h"

#ifdef _MSC_VER
#include <intrin.h>
#endif

namespace warpkit::emulator {

constexpr LaneMask laneBit(unsigned lane) { return LaneMask{1} << lane; }

constexpr bool hasLane(LaneMask lanes, unsigned lane) { return (lanes >> lane) & 1; }

inline unsigned countLanes(LaneMask lanes) { return std::bitset<kWarpSize>(lanes).count(); }

// `bits` is not zero.
inline unsigned lowestBit(uint64_t bits) {
#ifdef _MSC_VER
  unsigned long index;
  _BitScanForward64(&index, bits);
  return index;
#else
  return __builtin_ctzll(bits);
#endif
}

// `lanes` is not empty.
inline unsigned firstLane(LaneMask lanes) { return lowestBit(lanes); }

// In rising order. A whole warp gets a counted loop, which the compiler can vectorise.
template <class Visit>
inline void forEachLane(LaneMask lanes, Visit visit) {
  if (lanes == kAllLanes) {
    for (unsigned lane = 0; lane < kWarpSize; lane++) visit(lane);
  } else {
    for (; lanes; lanes &= lanes - 1) visit(firstLane(lanes));
  }
}

template <class Test>
inline LaneMask lanesWhere(LaneMask lanes, Test test) {
  LaneMask passed = 0;
  forEachLane(lanes, [&](unsigned lane) { passed |= LaneMask{test(lane)} << lane; });
  return passed;
}

// Those of `lanes` whose value is that of the first of them.
template <class T>
inline LaneMask lanesLikeFirst(const T* row, LaneMask lanes) {
  const T first = row[firstLane(lanes)];
  T differences = 0;
  forEachLane(lanes, [&](unsigned lane) { differences |= row[lane] ^ first; });
  if (!differences) return lanes;
  return lanesWhere(lanes, [&](unsigned lane) { return row[lane] == first; });
}

// The rows do not overlap.
template <class T>
inline void copyLanes(T* to, const T* from, LaneMask lanes) {
  if (lanes == kAllLanes) {
    std::memcpy(to, from, kWarpSize * sizeof(T));
  } else {
    forEachLane(lanes, [&](unsigned lane) { to[lane] = from[lane]; });
  }
}

template <class T>
inline void fillLanes(T* row, T value, LaneMask lanes = kAllLanes) {
  forEachLane(lanes, [&](unsigned lane) { row[lane] = value; });
}

inline void setPredicate(LaneMask& predicate, LaneMask value, LaneMask lanes) {
  predicate = (predicate & ~lanes) | (value & lanes);
}

}  // namespace warpkit::emulator
