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

  // Zeroes the bytes and forgets the regions, so that no block sees what the last one left.
  void reset();

  std::byte* data() { return data_.data(); }

  // An empty slot if no array is near `address`.
  const Slot& slotOf(uint32_t address) const {
    const uint32_t slot = address >> kSharedSlotBits;
    return slots_[slot < slots_.size() ? slot : 0];
  }

  // Another address for the same bytes, in a slot that ends where they do.
  uint32_t markRegion(uint32_t address, uint32_t bytes);

 private:
  uint32_t addSlot(uint32_t offset, uint32_t bytes);

  std::vector<std::byte> data_;
  std::vector<Slot> slots_;
  size_t firstRegion_;
};

}  // namespace warpkit::emulator
