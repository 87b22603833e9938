#pragma once

#include <napi.h>

#include <memory>
#include <mutex>

namespace warpkit::bindings {

// Calls a JavaScript function once, from any thread, and holds the process open until then. If
// the function's environment has ended in the meantime, nothing happens.
class Wakeup {
 public:
  explicit Wakeup(Napi::Function callback) : state_(std::make_shared<State>()) {
    const auto ended = [state = state_](Napi::Env) {
      const std::lock_guard lock(state->mutex);
      state->ended = true;
    };
    state_->function =
        Napi::ThreadSafeFunction::New(callback.Env(), callback, "warpkit:wait", 0, 1, ended);
  }

  void operator()() const {
    const std::lock_guard lock(state_->mutex);
    if (!state_->ended && state_->function.NonBlockingCall() == napi_ok) state_->function.Release();
  }

 private:
  struct State {
    std::mutex mutex;
    Napi::ThreadSafeFunction function;
    bool ended = false;
  };
  std::shared_ptr<State> state_;
};

}  // namespace warpkit::bindings
