// A block's shared memory: its packed bytes, and the slots of addresses that lead to them.
#pragma once

#include <cstdint>
#include <vector>

#include "emulator/engine/addresses.h"
#include "emulator/engine/program.h"

namespace warpkit::emulator {

class SharedMemory {
 public:
  struct Slot {
    uint32_t address = 0;
    uint32_t offset = 0;  // In the packed bytes.
    uint32_t bytes = 0;
  };

  SharedMemory(const Kernel& kernel, uint32_t dynamicBytes);

  // Zeroes the bytes, so that no block sees what the last one left.
  void reset();

  std::byte* data() { return data_.data(); }

  // An empty slot if no array is near `address`.
  const Slot& slotOf(uint32_t address) const {
    const uint32_t slot = address >> kSharedSlotBits;
    return slots_[slot < slots_.size() ? slot : 0];
  }

  // The offset that `address` would have, were it within its array.
  uint64_t offsetOf(uint32_t address) const {
    return uint64_t{address} - slotOf(address).address + slotOf(address).offset;
  }

 private:
  void addSlot(uint32_t offset, uint32_t bytes);

  std::vector<std::byte> data_;
  std::vector<Slot> slots_;
};

}  // namespace warpkit::emulator
