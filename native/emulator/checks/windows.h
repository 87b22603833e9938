// Holds accesses to the subarrays that a kernel was given. The engine knows only whole allocations.
#pragma once

#include "emulator/checks/findings.h"
#include "emulator/checks/global_memory.h"
#include "emulator/engine/engine.h"

namespace warpkit::emulator::checks {

// Reports the lanes that stray, and returns the others. `ranges` is not empty.
LaneMask checkWindows(const Event& event, const std::vector<WatchedAllocation::Range>& ranges,
                      const Launch& launch, FindingLog& log);

}  // namespace warpkit::emulator::checks
