#include "emulator/driver/registry.h"

#include <cstdint>
#include <mutex>
#include <unordered_map>

namespace warpkit::emulator::driver::registry {
namespace {

using Resources = std::unordered_map<const void*, std::shared_ptr<Resource>>;

struct Table {
  std::mutex mutex;
  Resources resources;
  // Above the small numbers that name the default streams.
  uintptr_t next = 0x100;
};

// Never destroyed: streams may still be running while the process exits.
Table& table() {
  static auto& instance = *new Table;
  return instance;
}

}  // namespace

void* insert(std::shared_ptr<Resource> resource) {
  const std::lock_guard lock(table().mutex);
  void* handle = reinterpret_cast<void*>(table().next++);
  table().resources.emplace(handle, std::move(resource));
  return handle;
}

std::shared_ptr<Resource> lookUp(const void* handle) {
  const std::lock_guard lock(table().mutex);
  const auto found = table().resources.find(handle);
  return found == table().resources.end() ? nullptr : found->second;
}

// Here and below, resources are destroyed after the lock is released: they may hold others.
void erase(const void* handle) {
  std::unique_lock lock(table().mutex);
  const auto removed = table().resources.extract(handle);
  lock.unlock();
}

void eraseOwnedBy(const Context& context) {
  Resources removed;
  const std::lock_guard lock(table().mutex);
  Resources& resources = table().resources;
  for (auto next = resources.begin(); next != resources.end();) {
    const auto at = next++;
    if (at->second->context.get() == &context) removed.insert(resources.extract(at));
  }
}

}  // namespace warpkit::emulator::driver::registry
