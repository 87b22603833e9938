// All that the emulated driver sees of the checks, apart from written_bytes.h.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "emulator/engine/engine.h"
#include "emulator/engine/observer.h"

namespace warpkit::emulator::checks {

// A buffer that the kernel was given, which may be part of an allocation.
struct Window {
  uint64_t address;
  uint64_t bytes;
};

struct WatchOptions {
  bool stats = false;  // Count bank conflicts and sectors.
  std::vector<Window> windows;
};

// For Launch::observer. It watches one run of one grid.
std::shared_ptr<GridObserver> makeChecker(WatchOptions options);

// What lib/emulator/findings/raw-result.ts reads, or nothing if there is nothing to tell. The
// launch need not have had a checker.
std::string resultJson(const Launch& launch, const Outcome& outcome);

}  // namespace warpkit::emulator::checks
