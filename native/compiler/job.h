// Long work on a thread of its own, settling a promise. libuv's pool is left to the file system.
#pragma once

#include <napi.h>

#include <atomic>
#include <functional>

namespace warpkit::compiler {

// Turns what a job made into a JavaScript value. It runs on the JavaScript thread.
using Delivery = std::function<Napi::Value(Napi::Env)>;

// `abandoned` turns true when nobody is left to take the result. An exception rejects the promise.
using Work = std::function<Delivery(const std::atomic<bool>& abandoned)>;

// The job holds the process open. It never outlives its environment or the process's exit
// handlers, which tear down the libraries that it is running in.
Napi::Promise startJob(Napi::Env env, Work work);

}  // namespace warpkit::compiler
