// The driver's handles. A handle is a number that is never used again, so a stale or foreign one
// is an error code and not a dangling pointer.
#pragma once

#include <memory>

#include "emulator/driver/refusal.h"

namespace warpkit::emulator::driver {

class Context;

// Whatever has a handle. It lasts until it is destroyed by name, or along with its context.
struct Resource {
  explicit Resource(std::shared_ptr<Context> owner) : context(std::move(owner)) {}
  virtual ~Resource() = default;

  const std::shared_ptr<Context> context;
};

namespace registry {

void* insert(std::shared_ptr<Resource> resource);
// Null if there is none.
std::shared_ptr<Resource> lookUp(const void* handle);
void erase(const void* handle);
void eraseOwnedBy(const Context& context);

// Each kind of resource names its `Handle` type and the result for a bad one, `kInvalid`.
template <class T>
typename T::Handle add(std::shared_ptr<T> resource) {
  return static_cast<typename T::Handle>(insert(std::move(resource)));
}

template <class T>
std::shared_ptr<T> find(typename T::Handle handle) {
  auto resource = std::dynamic_pointer_cast<T>(lookUp(handle));
  require(resource != nullptr, T::kInvalid);
  return resource;
}

template <class T>
std::shared_ptr<T> remove(typename T::Handle handle) {
  auto resource = find<T>(handle);
  erase(handle);
  return resource;
}

}  // namespace registry
}  // namespace warpkit::emulator::driver
