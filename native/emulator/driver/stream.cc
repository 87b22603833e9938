#include "emulator/driver/stream.h"

#include <system_error>
#include <thread>
#include <utility>

#include "emulator/driver/refusal.h"

namespace warpkit::emulator::driver {
namespace {

// Bounds the memory of a program that launches faster than the emulator runs.
constexpr size_t kQueueDepth = 16384;

// Long enough that a loop of launches and waits keeps its thread.
constexpr std::chrono::milliseconds kLinger{200};

}  // namespace

void Fence::reach() {
  const std::lock_guard lock(mutex_);
  time_ = Clock::now();
  reached_ = true;
  changed_.notify_all();
}

void Fence::wait() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return reached(); });
}

void Stream::submit(Command command) {
  std::unique_lock lock(mutex_);
  hasRoom_.wait(lock, [&] { return queue_.size() < kQueueDepth; });
  if (!hasThread_) {
    try {
      std::thread([self = shared_from_this()] { self->drain(); }).detach();
    } catch (const std::system_error&) {
      throw Refusal{CUDA_ERROR_OUT_OF_MEMORY};
    }
    hasThread_ = true;
  }
  queue_.push_back({std::move(command)});
  lock.unlock();
  hasWork_.notify_one();
}

std::shared_ptr<Fence> Stream::fence() {
  const std::lock_guard lock(mutex_);
  if (queue_.empty()) {
    auto now = std::make_shared<Fence>();
    now->reach();
    return now;
  }
  auto& done = queue_.back().done;
  if (!done) done = std::make_shared<Fence>();
  return done;
}

void Stream::waitFor(std::shared_ptr<Fence> fence) {
  if (fence && !fence->reached()) submit([fence] { fence->wait(); });
}

void Stream::holdThroughQueuedWork(const std::shared_ptr<void>& object) {
  const std::lock_guard lock(mutex_);
  if (!queue_.empty()) queue_.back().held.push_back(object);
}

bool Stream::idle() {
  const std::lock_guard lock(mutex_);
  return queue_.empty();
}

void Stream::retire() {
  const std::lock_guard lock(mutex_);
  retired_ = true;
  hasWork_.notify_one();
}

void Stream::drain() {
  std::unique_lock lock(mutex_);
  for (;;) {
    hasWork_.wait_for(lock, kLinger, [&] { return retired_ || !queue_.empty(); });
    if (queue_.empty()) break;

    Command command = std::exchange(queue_.front().command, nullptr);
    lock.unlock();
    run(std::move(command));
    lock.lock();

    queue_.front().held.clear();
    // Both under the lock, so that a query of the stream and one of its event always agree.
    if (const auto& done = queue_.front().done) done->reach();
    queue_.pop_front();
    if (queue_.size() == kQueueDepth / 2) hasRoom_.notify_all();
  }
  hasThread_ = false;
}

// Commands go on after an error, because some of them free memory or release another stream.
void Stream::run(Command command) noexcept {
  try {
    command();
  } catch (...) {
    error_->raise(resultOfCurrentException());
  }
}

}  // namespace warpkit::emulator::driver
