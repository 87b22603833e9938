// Integer arithmetic that wraps, as PTX's does, with none of C++'s undefined cases.
#pragma once

#include "emulator/alu/bit_math.h"

namespace warpkit::emulator::alu {

// An unsigned type that holds T and is not promoted to int.
template <class T>
using Wrapping = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
T add(T a, T b) {
  return static_cast<T>(Wrapping<T>(a) + Wrapping<T>(b));
}

template <class T>
T subtract(T a, T b) {
  return static_cast<T>(Wrapping<T>(a) - Wrapping<T>(b));
}

template <class T>
T multiply(T a, T b) {
  return static_cast<T>(Wrapping<T>(a) * Wrapping<T>(b));
}

template <class T>
T minimum(T a, T b) {
  return a < b ? a : b;
}

template <class T>
T maximum(T a, T b) {
  return a > b ? a : b;
}

template <class T>
T absoluteDifference(T a, T b) {
  return subtract(maximum(a, b), minimum(a, b));
}

template <class T>
T bitAnd(T a, T b) {
  return a & b;
}

template <class T>
T bitOr(T a, T b) {
  return a | b;
}

template <class T>
T bitXor(T a, T b) {
  return a ^ b;
}

}  // namespace warpkit::emulator::alu
