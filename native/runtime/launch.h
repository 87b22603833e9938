#pragma once

#include "runtime/session.h"

namespace warpkit {

// The start of a launch block, which JavaScript fills (lib/driver/launch-block.ts). The kernel's
// parameters follow it, laid out as the kernel expects them.
struct LaunchHeader {
  uint32_t function;
  uint32_t parameterBytes;
  uint32_t grid[3];
  uint32_t block[3];
  uint32_t sharedBytes;
  uint32_t cooperative;
  uint32_t cluster[3];  // all zero for none
  uint32_t unused[3];
};
static_assert(sizeof(LaunchHeader) == 64);

void launch(const Session& session, const Stream& stream, std::byte* block, size_t blockBytes);

}  // namespace warpkit
