// How the emulated driver says no. The table turns a Refusal into the entry's result.
#pragma once

#include "driver/types.h"

namespace warpkit::emulator::driver {

struct Refusal {
  CUresult result;
};

inline void require(bool condition, CUresult otherwise = CUDA_ERROR_INVALID_VALUE) {
  if (!condition) throw Refusal{otherwise};
}

// What the exception being handled means to the driver's caller.
CUresult resultOfCurrentException() noexcept;

// The place where an entry leaves its answer.
template <class T>
T& out(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

}  // namespace warpkit::emulator::driver
