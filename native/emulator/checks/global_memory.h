// What the checks know of global memory during one grid.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <unordered_map>
#include <vector>

#include "emulator/checks/history.h"
#include "emulator/checks/watch.h"
#include "emulator/checks/written_bytes.h"

namespace warpkit::emulator::checks {

// An array that any thread may bring into being.
template <class T>
class LazyArray {
 public:
  ~LazyArray() { delete[] items_.load(); }

  T* get(size_t length) {
    T* items = items_.load(std::memory_order_acquire);
    if (items) return items;
    std::unique_ptr<T[]> fresh(new T[length]);
    return items_.compare_exchange_strong(items, fresh.get()) ? fresh.release() : items;
  }

 private:
  std::atomic<T*> items_{nullptr};
};

// One allocation. It takes memory only for the pages that the grid touches.
class WatchedAllocation {
 public:
  // A window's place in the allocation, and its index in WatchOptions::windows.
  struct Range {
    uint64_t begin, end;
    uint32_t window;
  };

  WatchedAllocation(Allocation& allocation, const std::vector<Window>& windows);

  History& history(uint64_t line) {
    const uint64_t page = line / kPageLines;
    Page* pages = directories_[page / kDirectoryPages].get(directoryPages_);
    return pages[page % kDirectoryPages].get(pageLines_)[line % kPageLines];
  }

  // Null if all of it counts as written.
  WrittenBytes* written() const { return written_; }

  // Empty unless the kernel was given only parts of the allocation.
  const std::vector<Range>& ranges() const { return ranges_; }

 private:
  using Page = LazyArray<History>;
  static constexpr uint64_t kPageLines = 64, kDirectoryPages = 512;

  uint64_t pageLines_, directoryPages_;  // Fewer in a small allocation.
  std::vector<LazyArray<Page>> directories_;
  WrittenBytes* written_;
  std::vector<Range> ranges_;
};

// Safe to use from any thread.
class GlobalMemory {
 public:
  explicit GlobalMemory(std::vector<Window> windows) : windows_(std::move(windows)) {}

  WatchedAllocation& watch(Allocation& allocation);

 private:
  const std::vector<Window> windows_;
  std::mutex mutex_;
  std::unordered_map<const Allocation*, WatchedAllocation> allocations_;
};

}  // namespace warpkit::emulator::checks
