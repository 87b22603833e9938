// The emulator as a CUDA driver.
#pragma once

#include "driver/table.h"

namespace warpkit::emulator::driver {

const DriverTable& table();

}  // namespace warpkit::emulator::driver
