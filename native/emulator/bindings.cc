#include "emulator/bindings.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "bindings/bindings.h"
#include "emulator/checks/watch.h"
#include "emulator/driver/device.h"
#include "emulator/driver/table.h"
#include "emulator/driver/watcher.h"

namespace warpkit::bindings {
namespace {

namespace checks = emulator::checks;
namespace driver = emulator::driver;

// JavaScript's hold on a device. When it goes, by `close`, by the collector or with its worker,
// nobody is left to hear from the kernels.
struct Plug {
  explicit Plug(const driver::Card& card) : device(driver::Device::plugIn(card)) {}
  Plug(const Plug&) = delete;
  ~Plug() { device->abandonKernels(); }

  const std::shared_ptr<driver::Device> device;
};

// Keeps what the runs of one launch had to report, until JavaScript takes it.
class Watch final : public driver::Watcher {
 public:
  explicit Watch(std::optional<checks::WatchOptions> checking) : checking_(std::move(checking)) {}

  void watch(emulator::Launch launch,
             const std::function<emulator::Outcome(emulator::Launch)>& run) override {
    if (checking_) launch.observer = checks::makeChecker(*checking_);
    std::string result = checks::resultJson(launch, run(launch));
    if (result.empty()) return;
    const std::lock_guard lock(mutex_);
    results_.push_back(std::move(result));
  }

  std::vector<std::string> take() {
    const std::lock_guard lock(mutex_);
    return std::exchange(results_, {});
  }

 private:
  const std::optional<checks::WatchOptions> checking_;
  std::mutex mutex_;
  std::vector<std::string> results_;
};

Napi::Value table(Napi::Env env) {
  return Handle<const DriverTable>::wrap(env, {&driver::table(), [](const DriverTable*) {}});
}

Napi::Value plugIn(Napi::Env env, Napi::Object settings) {
  // As good as for ever, and far from overflowing a clock.
  constexpr double kLongestMilliseconds = 1e12;
  const double timeout = settings.Get("timeout").As<Napi::Number>();

  driver::Card card;
  card.memoryBytes = argument<size_t>(settings.Get("memory"));
  card.maxThreadsPerBlock = argument<unsigned>(settings.Get("maxThreadsPerBlock"));
  card.sharedBytesAfterOptIn = argument<unsigned>(settings.Get("maxSharedBytesPerBlock"));
  card.multiprocessors = argument<unsigned>(settings.Get("multiprocessors"));
  card.concurrentManagedAccess = argument<bool>(settings.Get("concurrentManagedAccess"));
  card.timeout = std::chrono::ceil<std::chrono::milliseconds>(
      std::chrono::duration<double, std::milli>(std::min(kLongestMilliseconds, timeout)));
  return makeHandle<Plug>(env, card);
}

int ordinalOf(Napi::Env, const Plug& plug) { return plug.device->ordinal; }

// `windows` has an address and a length for each; without it the launch is not checked.
Napi::Value watchNextLaunch(Napi::Env env, Napi::Value windows, bool stats) {
  std::optional<checks::WatchOptions> checking;
  if (!windows.IsUndefined()) {
    const auto numbers = windows.As<Napi::Array>();
    checking.emplace().stats = stats;
    for (uint32_t i = 0; i + 1 < numbers.Length(); i += 2) {
      checking->windows.push_back(
          {argument<uint64_t>(numbers.Get(i)), argument<uint64_t>(numbers.Get(i + 1))});
    }
  }
  auto watch = std::make_shared<Watch>(std::move(checking));
  driver::watchNextLaunch(watch);
  return Handle<Watch>::wrap(env, std::move(watch));
}

Napi::Array takeResults(Napi::Env env, Watch& watch) {
  auto results = Napi::Array::New(env);
  for (const std::string& result : watch.take()) results.Set(results.Length(), result);
  return results;
}

}  // namespace

Napi::Object emulatorPart(Napi::Env env) {
  auto exports = Napi::Object::New(env);
  define<table>(exports, "table");
  define<plugIn>(exports, "plugIn");
  define<release<Plug>>(exports, "unplug");
  define<ordinalOf>(exports, "ordinalOf");
  define<watchNextLaunch>(exports, "watchNextLaunch");
  define<takeResults>(exports, "takeResults");
  return exports;
}

}  // namespace warpkit::bindings
