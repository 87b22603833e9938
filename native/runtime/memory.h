#pragma once

#include "runtime/session.h"

namespace warpkit {

// One allocation from the driver. Its JavaScript handle and every view of it share ownership.
class Memory {
 public:
  enum class Kind { device, pinned, managed };

  // Pinned and managed memory come zeroed.
  Memory(std::shared_ptr<Session> session, Kind kind, size_t bytes);
  ~Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  CUdeviceptr address() const { return address_; }
  size_t bytes() const { return bytes_; }
  bool hostVisible() const { return kind_ != Kind::device; }

  // JavaScript's word that no queued work uses this memory, and that none will.
  void markIdle() { idle_ = true; }

 private:
  void allocateManaged();

  std::shared_ptr<Session> session_;
  Kind kind_;
  size_t bytes_;
  CUdeviceptr address_ = 0;
  bool idle_ = false;
};

}  // namespace warpkit
