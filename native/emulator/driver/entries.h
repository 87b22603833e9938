// The emulator's version of each driver function, defined in the *_entries.cc files. They may
// throw Refusal or std::bad_alloc, so everything else calls them through table().
#pragma once

#include "driver/table.h"
#include "emulator/driver/refusal.h"

namespace warpkit::emulator::driver::entries {

#define WARPKIT_ENTRY(name, symbol, parameters) CUresult name parameters;
WARPKIT_DRIVER_FUNCTIONS(WARPKIT_ENTRY)
#undef WARPKIT_ENTRY

}  // namespace warpkit::emulator::driver::entries
