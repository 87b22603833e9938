#include "emulator/driver/registry.h"

#include <cstdint>
#include <mutex>
#include <unordered_map>

namespace warpkit::emulator::driver::registry {
namespace {

struct Table {
  std::mutex mutex;
  std::unordered_map<const void*, std::shared_ptr<Resource>> resources;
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

std::vector<std::shared_ptr<Resource>> ownedBy(const Context& context) {
  std::vector<std::shared_ptr<Resource>> owned;
  const std::lock_guard lock(table().mutex);
  for (const auto& [handle, resource] : table().resources) {
    if (resource->context.get() == &context) owned.push_back(resource);
  }
  return owned;
}

void eraseOwnedBy(const Context& context) {
  const auto removed = ownedBy(context);
  const std::lock_guard lock(table().mutex);
  auto& resources = table().resources;
  for (auto at = resources.begin(); at != resources.end();) {
    at = at->second->context.get() == &context ? resources.erase(at) : std::next(at);
  }
}

}  // namespace warpkit::emulator::driver::registry
