#include "compiler/job.h"

#include <exception>
#include <list>
#include <string>
#include <thread>
#include <utility>

#include "platform.h"

namespace warpkit::compiler {
namespace {

// NVRTC recurses on nested code, and takes the process down if it runs out of stack.
constexpr size_t kStackBytes = size_t{512} << 20;

class Job {
 public:
  explicit Job(Napi::Env env) : promise_(env) {}
  ~Job() { stop(); }

  Napi::Promise promise() const { return promise_.Promise(); }

  void start(Work work, napi_threadsafe_function finished) {
    thread_ = std::thread([this, work = std::move(work), finished] {
      platform::runOnLargeStack(kStackBytes, [&] { perform(work); });
      napi_release_threadsafe_function(finished, napi_tsfn_release);
    });
  }

  void abandon() { abandoned_ = true; }

  void stop() {
    abandon();
    if (thread_.joinable()) thread_.join();
  }

  // In an environment that is shutting down every call fails, and nobody is waiting.
  void settle(Napi::Env env) noexcept {
    try {
      try {
        if (delivery_) promise_.Resolve(delivery_(env));
      } catch (const Napi::Error& error) {
        promise_.Reject(error.Value());
      }
    } catch (const std::exception&) {
    }
  }

 private:
  void perform(const Work& work) noexcept {
    try {
      delivery_ = work(abandoned_);
    } catch (const std::exception& error) {
      delivery_ = [message = std::string(error.what())](Napi::Env env) -> Napi::Value {
        throw Napi::Error::New(env, message);
      };
    }
  }

  Napi::Promise::Deferred promise_;
  std::atomic<bool> abandoned_{false};
  Delivery delivery_;
  std::thread thread_;
};

// process.exit() skips the environment's clean-up, but exit() destroys the calling thread's
// thread-local objects before it runs any library's exit handlers.
struct Jobs : std::list<Job> {
  ~Jobs() {
    for (Job& job : *this) job.abandon();
  }
};
thread_local Jobs jobs;

void forget(const Job* job) {
  jobs.remove_if([job](const Job& other) { return &other == job; });
}

// Node calls this once the job's thread has let go, or sooner if the environment is ending.
void finish(napi_env env, void* data, void* /*hint*/) {
  auto* job = static_cast<Job*>(data);
  job->stop();
  job->settle(env);
  forget(job);
}

}  // namespace

Napi::Promise startJob(Napi::Env env, Work work) {
  Job& job = jobs.emplace_back(env);
  napi_threadsafe_function finished;
  const auto neverCalled = [](napi_env, napi_value, void*, void*) {};
  if (napi_create_threadsafe_function(env, nullptr, nullptr, Napi::String::New(env, "warpkit"), 0,
                                      1, &job, finish, nullptr, neverCalled,
                                      &finished) != napi_ok) {
    forget(&job);
    throw Napi::Error::New(env);
  }
  try {
    job.start(std::move(work), finished);
  } catch (const std::exception&) {
    napi_release_threadsafe_function(finished, napi_tsfn_release);
    throw;
  }
  return job.promise();
}

}  // namespace warpkit::compiler
