#include "emulator/engine/shared_memory.h"

#include <algorithm>

namespace warpkit::emulator {

SharedMemory::SharedMemory(const Kernel& kernel, uint32_t dynamicBytes)
    : data_(size_t{kernel.dynamicSharedOffset} + dynamicBytes), slots_(kDynamicSharedSlot) {
  addSlot(kernel.dynamicSharedOffset, dynamicBytes);
  for (const SharedVariable& variable : kernel.sharedVariables) {
    addSlot(variable.offset, variable.bytes);
  }
  firstRegion_ = slots_.size();
}

void SharedMemory::reset() {
  std::fill(data_.begin(), data_.end(), std::byte{0});
  slots_.resize(firstRegion_);
}

uint32_t SharedMemory::markRegion(uint32_t address, uint32_t bytes) {
  const Slot outer = slotOf(address);
  const uint32_t start = address - outer.address;
  // A bad address stays bad, and faults where it is used.
  if (!outer.address || start > outer.bytes) return address;
  const uint32_t offset = outer.offset + start;
  bytes = std::min(bytes, outer.bytes - start);
  for (size_t i = firstRegion_; i < slots_.size(); i++) {
    if (slots_[i].offset == offset && slots_[i].bytes == bytes) return slots_[i].address;
  }
  return slots_.size() < kSharedSlots ? addSlot(offset, bytes) : address;
}

uint32_t SharedMemory::addSlot(uint32_t offset, uint32_t bytes) {
  slots_.push_back({sharedAddress(slots_.size(), offset), offset, bytes});
  return slots_.back().address;
}

}  // namespace warpkit::emulator
