// What the driver API has no words for: who observes a launch, and who hears how it ended.
#pragma once

#include <memory>

#include "emulator/engine/engine.h"

namespace warpkit::emulator::driver {

class Watcher {
 public:
  virtual ~Watcher() = default;

  // Wraps each run of the launch, on its stream's thread. A graph runs it many times.
  virtual void watch(Launch launch, const std::function<Outcome(Launch)>& run) = 0;
};

// For the calling thread's next launch. Without a watcher a fault is an error of the context, as
// on a card; with one, the stream goes on.
void watchNextLaunch(std::shared_ptr<Watcher> watcher);

}  // namespace warpkit::emulator::driver
