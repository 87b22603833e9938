// The loop that executes a warp's instructions, and chooses among its diverged lanes.
#pragma once

#include <optional>

#include "emulator/engine/block.h"

namespace warpkit::emulator {

// Runs until every lane has exited, waits or has given way; or until the block has to pause.
std::optional<Pause> runWarp(Block& block, Warp& warp);

// Sends lanes from the instruction `from` to `to`. Lanes that loop may have to give way there.
void jump(Block& block, Warp& warp, uint32_t from, const Path& to);

// After a strong write, which may be what the warp's spinning lanes wait for.
Flow wakeSpinners(Warp& warp);

}  // namespace warpkit::emulator
