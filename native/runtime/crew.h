#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace warpkit {

// Threads that sleep between jobs. Starting a dozen anew takes a good part of a short copy.
// One caller at a time.
class Crew {
 public:
  using Job = std::function<void(size_t member)>;

  ~Crew();

  // Runs the job on `count` threads, of which the caller is member 0, and returns when all have
  // finished. Throws the first exception that any of them threw.
  void run(size_t count, const Job& job);

 private:
  void serve(size_t member, size_t seenRound);
  void perform(size_t member);

  std::mutex mutex_;
  std::condition_variable started_, finished_;
  std::vector<std::thread> threads_;
  const Job* job_ = nullptr;
  size_t round_ = 0, members_ = 0, working_ = 0;
  std::exception_ptr failure_;
  bool dismissed_ = false;
};

}  // namespace warpkit
