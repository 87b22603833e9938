// The loop that executes a warp's instructions, and chooses among its diverged lanes.
#pragma once

#include <optional>

#include "emulator/engine/block.h"

namespace warpkit::emulator {

// Runs until every lane has exited, waits or has given way; or until the block has to pause.
std::optional<Pause> runWarp(Block& block, Warp& warp);

// Sends lanes from the instruction `from` to `to`. Lanes that loop may have to give way there.
void jump(Block& block, Warp& warp, uint32_t from, const Path& to);

// Such a write may be what other threads wait for, so the warp's spinning lanes look again.
Flow afterStrongWrite(const Step& step, bool global);

}  // namespace warpkit::emulator
