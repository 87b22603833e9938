#include "runtime/crew.h"

#include <utility>

namespace warpkit {

Crew::~Crew() {
  {
    const std::lock_guard lock(mutex_);
    dismissed_ = true;
  }
  started_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void Crew::run(size_t count, const Job& job) {
  std::unique_lock lock(mutex_);
  while (threads_.size() + 1 < count) {
    threads_.emplace_back(&Crew::serve, this, threads_.size() + 1, round_);
  }
  job_ = &job;
  members_ = working_ = count;
  round_++;
  lock.unlock();
  started_.notify_all();

  perform(0);

  lock.lock();
  finished_.wait(lock, [this] { return working_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Crew::serve(size_t member, size_t seenRound) {
  for (;;) {
    {
      std::unique_lock lock(mutex_);
      started_.wait(lock, [&] { return dismissed_ || (round_ != seenRound && member < members_); });
      if (dismissed_) return;
      seenRound = round_;
    }
    perform(member);
  }
}

void Crew::perform(size_t member) {
  std::exception_ptr failure;
  try {
    (*job_)(member);
  } catch (...) {
    failure = std::current_exception();
  }
  const std::lock_guard lock(mutex_);
  if (!failure_) failure_ = failure;
  if (--working_ == 0) finished_.notify_one();
}

}  // namespace warpkit
