// Atomic minimum and maximum for float and double, in shared or global memory.
//
// As signed integers, the bits of non-negative floats sort as the floats do. As unsigned integers,
// those of negative floats sort in reverse, above all the others. So one integer atomic is enough,
// with no compare-and-swap loop. -0 counts as less than +0. A NaN value is passed over; the stored
// value must not be one, so start from an infinity.
#pragma once

#include <warpkit/base.cuh>

namespace wk {
namespace detail {

template <bool Minimum, class Signed, class Unsigned, class Float>
WK_DEVICE Float atomic_extreme(Float* address, Float value) {
  Signed* as_signed = reinterpret_cast<Signed*>(address);
  Unsigned* as_unsigned = reinterpret_cast<Unsigned*>(address);
  Signed bits;
  memcpy(&bits, &value, sizeof bits);
  if (value != value) {
    bits = atomicAdd(as_unsigned, Unsigned{0});
  } else if (bits >= 0) {
    bits = Minimum ? atomicMin(as_signed, bits) : atomicMax(as_signed, bits);
  } else {
    const Unsigned reversed = bits;
    bits = Minimum ? atomicMax(as_unsigned, reversed) : atomicMin(as_unsigned, reversed);
  }
  memcpy(&value, &bits, sizeof bits);
  return value;
}

}  // namespace detail

// Each returns what was stored before.
WK_DEVICE float atomic_min(float* address, float value) {
  return detail::atomic_extreme<true, int, unsigned>(address, value);
}
WK_DEVICE float atomic_max(float* address, float value) {
  return detail::atomic_extreme<false, int, unsigned>(address, value);
}
WK_DEVICE double atomic_min(double* address, double value) {
  return detail::atomic_extreme<true, long long, unsigned long long>(address, value);
}
WK_DEVICE double atomic_max(double* address, double value) {
  return detail::atomic_extreme<false, long long, unsigned long long>(address, value);
}

}  // namespace wk
