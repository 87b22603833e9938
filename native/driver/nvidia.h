#pragma once

#include <string>

#include "driver/table.h"

namespace warpkit {

struct NvidiaDriver {
  DriverTable table;
  std::string path;
};

// Opens NVIDIA's driver library, once for the process. Throws std::runtime_error with the
// loader's reason if there is none.
const NvidiaDriver& nvidiaDriver();

}  // namespace warpkit
