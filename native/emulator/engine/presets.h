// Fills the rows that hold literals, kernel parameters and special registers.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace warpkit::emulator {

class Block;

// For Preset::value. Takes PTX's name, such as "%tid.x".
std::optional<uint64_t> findSpecialRegister(std::string_view name);

// Those that are the same in every block.
void presetGridRows(Block& block);

void presetBlockRows(Block& block);

}  // namespace warpkit::emulator
