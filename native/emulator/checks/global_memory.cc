#include "emulator/checks/global_memory.h"

#include <algorithm>

namespace warpkit::emulator::checks {

namespace {

uint64_t unitsFor(uint64_t count, uint64_t unit) { return (count + unit - 1) / unit; }

// The driver never sees what a kernel takes from malloc, so the first grid to touch it tracks it.
WrittenBytes* writtenBytesOf(Allocation& allocation) {
  if (allocation.kind != MemoryKind::kHeap) return WrittenBytes::of(allocation);
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (!allocation.shadow)
    allocation.shadow = std::make_shared<WrittenBytes>(allocation.bytes, nullptr);
  return WrittenBytes::of(allocation);
}

}  // namespace

WatchedAllocation::WatchedAllocation(Allocation& allocation, const std::vector<Window>& windows)
    : pageLines_(std::min(kPageLines, unitsFor(allocation.bytes, kLineBytes))),
      directoryPages_(
          std::min(kDirectoryPages, unitsFor(allocation.bytes, kPageLines * kLineBytes))),
      directories_(unitsFor(allocation.bytes, kDirectoryPages * kPageLines * kLineBytes)),
      written_(writtenBytesOf(allocation)) {
  bool someArePartial = false;
  for (uint32_t index = 0; index < windows.size(); index++) {
    const Window& window = windows[index];
    if (!allocation.contains(window.address, window.bytes)) continue;
    const uint64_t begin = window.address - allocation.address;
    ranges_.push_back({begin, begin + window.bytes, index});
    someArePartial |= window.bytes < allocation.bytes;
  }
  if (!someArePartial) ranges_.clear();
}

WatchedAllocation& GlobalMemory::watch(Allocation& allocation) {
  const std::lock_guard lock(mutex_);
  return allocations_.try_emplace(&allocation, allocation, windows_).first->second;
}

}  // namespace warpkit::emulator::checks
