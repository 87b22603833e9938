#include "emulator/engine/presets.h"

#include <iterator>

#include "emulator/engine/block.h"

namespace warpkit::emulator {
namespace {

enum class Varies { kNever, kByBlock, kByThread };

struct SpecialRegister {
  std::string_view name;
  Varies varies;
  uint64_t (*value)(const Block& block, uint32_t thread);
};

template <int kAxis>
uint64_t extent(const Dim3& size) {
  return kAxis == 0 ? size.x : kAxis == 1 ? size.y : size.z;
}

template <int kAxis>
uint64_t coordinate(uint64_t linear, const Dim3& size) {
  if (kAxis > 0) linear /= size.x;
  if (kAxis > 1) linear /= size.y;
  return linear % extent<kAxis>(size);
}

template <int kAxis>
uint64_t threadIndex(const Block& block, uint32_t thread) {
  return coordinate<kAxis>(thread, block.grid.launch.block);
}

template <int kAxis>
uint64_t blockIndex(const Block& block, uint32_t) {
  return coordinate<kAxis>(block.index, block.grid.launch.grid);
}

template <int kAxis>
uint64_t blockSize(const Block& block, uint32_t) {
  return extent<kAxis>(block.grid.launch.block);
}

template <int kAxis>
uint64_t gridSize(const Block& block, uint32_t) {
  return extent<kAxis>(block.grid.launch.grid);
}

template <bool kBelow, bool kOwn, bool kAbove>
uint64_t laneMask(const Block&, uint32_t thread) {
  const LaneMask own = laneBit(thread % kWarpSize), below = own - 1;
  return (kBelow ? below : 0) | (kOwn ? own : 0) | (kAbove ? ~(own | below) : 0);
}

uint64_t laneId(const Block&, uint32_t thread) { return thread % kWarpSize; }
uint64_t warpId(const Block&, uint32_t thread) { return thread / kWarpSize; }
uint64_t smCount(const Block& block, uint32_t) { return block.grid.options.multiprocessors; }
uint64_t smId(const Block& block, uint32_t) { return block.index % smCount(block, 0); }
uint64_t gridId(const Block& block, uint32_t) { return block.grid.id; }
uint64_t workspaceHigh(const Block& block, uint32_t) { return block.grid.workspace >> 32; }
uint64_t workspaceLow(const Block& block, uint32_t) { return block.grid.workspace & UINT32_MAX; }
uint64_t dynamicShared(const Block& block, uint32_t) {
  return block.grid.launch.dynamicSharedBytes;
}

uint64_t totalShared(const Block& block, uint32_t) {
  return block.grid.launch.kernel->dynamicSharedOffset + dynamicShared(block, 0);
}

constexpr SpecialRegister kSpecialRegisters[] = {
    {"%tid.x", Varies::kByThread, threadIndex<0>},
    {"%tid.y", Varies::kByThread, threadIndex<1>},
    {"%tid.z", Varies::kByThread, threadIndex<2>},
    {"%ntid.x", Varies::kNever, blockSize<0>},
    {"%ntid.y", Varies::kNever, blockSize<1>},
    {"%ntid.z", Varies::kNever, blockSize<2>},
    {"%ctaid.x", Varies::kByBlock, blockIndex<0>},
    {"%ctaid.y", Varies::kByBlock, blockIndex<1>},
    {"%ctaid.z", Varies::kByBlock, blockIndex<2>},
    {"%nctaid.x", Varies::kNever, gridSize<0>},
    {"%nctaid.y", Varies::kNever, gridSize<1>},
    {"%nctaid.z", Varies::kNever, gridSize<2>},
    {"%laneid", Varies::kByThread, laneId},
    {"%warpid", Varies::kByThread, warpId},
    {"%lanemask_lt", Varies::kByThread, laneMask<true, false, false>},
    {"%lanemask_le", Varies::kByThread, laneMask<true, true, false>},
    {"%lanemask_eq", Varies::kByThread, laneMask<false, true, false>},
    {"%lanemask_ge", Varies::kByThread, laneMask<false, true, true>},
    {"%lanemask_gt", Varies::kByThread, laneMask<false, false, true>},
    {"%smid", Varies::kByBlock, smId},
    {"%nsmid", Varies::kNever, smCount},
    {"%gridid", Varies::kNever, gridId},
    // Cooperative groups looks for the grid's barrier here.
    {"%envreg1", Varies::kNever, workspaceHigh},
    {"%envreg2", Varies::kNever, workspaceLow},
    {"%dynamic_smem_size", Varies::kNever, dynamicShared},
    {"%total_smem_size", Varies::kNever, totalShared},
};

Varies variationOf(const Preset& preset) {
  if (preset.source != Preset::Source::kSpecial) return Varies::kNever;
  return kSpecialRegisters[preset.value].varies;
}

uint64_t valueOf(const Preset& preset, const Block& block, uint32_t thread) {
  if (preset.source == Preset::Source::kLiteral) return preset.value;
  if (preset.source == Preset::Source::kSpecial) {
    return kSpecialRegisters[preset.value].value(block, thread);
  }
  uint64_t value = 0;
  std::memcpy(&value, block.grid.launch.parameters.data() + preset.value, preset.bytes);
  return value;
}

template <class Value>
void fill(Block& block, const Preset& preset, Value value) {
  for (const Warp& warp : block.warps) {
    const uint32_t first = warp.index * kWarpSize;
    const auto fillRow = [&](auto* row) {
      forEachLane(kAllLanes, [&](unsigned lane) { row[lane] = value(first + lane); });
    };
    if (preset.width == 8) {
      fillRow(warp.row<uint64_t>(preset.row));
    } else if (preset.width == 4) {
      fillRow(warp.row<uint32_t>(preset.row));
    } else {
      warp.predicate(preset.row) = value(first) ? kAllLanes : 0;
    }
  }
}

void fillUniformly(Block& block, const Preset& preset) {
  fill(block, preset, [value = valueOf(preset, block, 0)](uint32_t) { return value; });
}

}  // namespace

std::optional<uint64_t> findSpecialRegister(std::string_view name) {
  for (size_t i = 0; i < std::size(kSpecialRegisters); i++) {
    if (kSpecialRegisters[i].name == name) return i;
  }
  return std::nullopt;
}

void presetGridRows(Block& block) {
  for (const Preset& preset : block.code.presets) {
    const Varies varies = variationOf(preset);
    if (varies == Varies::kNever) fillUniformly(block, preset);
    if (varies != Varies::kByThread) continue;
    fill(block, preset, [&](uint32_t thread) { return valueOf(preset, block, thread); });
  }
}

void presetBlockRows(Block& block) {
  for (const Preset& preset : block.code.presets) {
    if (variationOf(preset) == Varies::kByBlock) fillUniformly(block, preset);
  }
}

}  // namespace warpkit::emulator
