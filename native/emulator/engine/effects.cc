#include "emulator/engine/effects.h"

namespace warpkit::emulator {
namespace {

template <class T>
Update update(std::byte* target, alu::AtomicFunction function, uint64_t b, uint64_t c) {
  static_assert(sizeof(std::atomic<T>) == sizeof(T) && std::atomic<T>::is_always_lock_free);
  auto& cell = *reinterpret_cast<std::atomic<T>*>(target);
  T before = cell.load(), after;
  do {
    after = static_cast<T>(function(before, b, c));
  } while (after != before && !cell.compare_exchange_weak(before, after));
  return {before, after};
}

}  // namespace

Update updateAtomically(std::byte* target, unsigned bytes, alu::AtomicFunction function, uint64_t b,
                        uint64_t c) {
  if (bytes == 4) return update<uint32_t>(target, function, b, c);
  if (bytes == 8) return update<uint64_t>(target, function, b, c);
  return update<uint16_t>(target, function, b, c);
}

void DeferredAtomics::apply() {
  for (const Entry& entry : entries_) {
    const alu::AtomicOperation& operation = *entry.operation;
    updateAtomically(entry.target, operation.bytes, operation.onGlobal, entry.operand, 0);
  }
  entries_.clear();
  allocations_.clear();
}

}  // namespace warpkit::emulator
