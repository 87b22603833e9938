#include "emulator/engine/shared_memory.h"

#include <algorithm>

namespace warpkit::emulator {

SharedMemory::SharedMemory(const Kernel& kernel, uint32_t dynamicBytes)
    : data_(size_t{kernel.dynamicSharedOffset} + dynamicBytes), slots_(kDynamicSharedSlot) {
  addSlot(kernel.dynamicSharedOffset, dynamicBytes);
  for (const SharedVariable& variable : kernel.sharedVariables) {
    addSlot(variable.offset, variable.bytes);
  }
}

void SharedMemory::reset() { std::fill(data_.begin(), data_.end(), std::byte{0}); }

void SharedMemory::addSlot(uint32_t offset, uint32_t bytes) {
  slots_.push_back({sharedAddress(slots_.size(), offset), offset, bytes});
}

}  // namespace warpkit::emulator
