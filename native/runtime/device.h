#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "runtime/context.h"
#include "runtime/staging.h"

namespace warpkit {

int deviceAttribute(const DriverTable& table, CUdevice device, CUdevice_attribute attribute);

// What every `open()` of one device shares, across threads: the context, the memory pool, the
// staging memory, and the knowledge that a fault has ended them all.
class Device : public std::enable_shared_from_this<Device> {
 public:
  static std::shared_ptr<Device> acquire(const DriverTable& table, int ordinal);

  const std::shared_ptr<const Context>& context() const { return context_; }
  Staging& staging() { return staging_; }

  // Device memory that every stream may use at once.
  CUdeviceptr allocate(size_t bytes);
  // The memory must be idle. With a pool this does not block; without one it may.
  void free(CUdeviceptr address) noexcept;
  bool pooled() const { return pool_.has_value(); }
  // Bytes that the pool holds for reuse, which the driver counts as taken.
  size_t spareBytes() const;
  void trim();

  // Keeps `description` if it is the first, and returns the first. An empty one only asks.
  std::string noteFault(const std::string& description);

 private:
  Device(const DriverTable& table, int ordinal);
  void createPool();

  std::shared_ptr<const Context> context_;
  // Nothing but the pool's own operations is queued here, so they complete at once.
  Stream poolStream_;
  std::optional<Owned<CUmemoryPool, &Cu::cuMemPoolDestroy>> pool_;
  Staging staging_;

  std::mutex faultMutex_;
  std::string fault_;
  // Set by a fault, which outlasts every `close()`.
  std::shared_ptr<Device> self_;
};

}  // namespace warpkit
