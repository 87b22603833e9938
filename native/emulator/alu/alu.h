// The instructions that only turn registers into registers, executed for a whole warp at once.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace warpkit::emulator {

constexpr unsigned kWarpSize = 32;

// Bit n stands for lane n.
using LaneMask = uint32_t;
constexpr LaneMask kAllLanes = ~LaneMask{0};

// A warp's registers are one run of bytes, aligned to 64, and an operand is an offset into it:
//  - a register of up to 32 bits is a row of 32 uint32_t, aligned to 64. Readers of a narrower
//    type ignore the upper bits. Writers extend to 32 bits: by sign for .s8 and .s16, else by zero;
//  - a 64-bit register is a row of 32 uint64_t, aligned to 64;
//  - a predicate is one LaneMask.
// Immediates and special registers are rows like any other. A destination may be the very row of a
// source; rows never overlap in part.
constexpr size_t kRowAlignment = 64;

// Where the carry flag of add.cc and its family is kept, as a LaneMask.
constexpr uint32_t kCarryOffset = 0;

namespace alu {

constexpr size_t kMaxOperands = 7;

struct Operands {
  uint32_t at[kMaxOperands];  // Destinations, then sources, each in PTX's order.
  uint32_t detail;            // Operation::detail.
};

// Must leave the other lanes of its destinations as they are, and must not trap whatever any lane
// holds. `active` is never empty. The floating-point environment is the default one, on entry and
// on return.
using Function = void (*)(std::byte* registers, const Operands& operands, LaneMask active);

struct Operation {
  Function run;
  // Whatever `run` wants to know about the modifiers.
  uint32_t detail;
  // A letter for each operand, which gives its row and how a literal is converted for it:
  // p predicate, r up to 32 bits, l 64 bits, f f32, d f64. "mad.wide.s32" has "lrrl".
  std::string signature;
};

// Finds an instruction by its opcode and modifiers as written, such as "fma.rn.ftz.f32". Empty if
// it is unsupported or has other operands. Safe to call from any thread.
//
// Braces and bars are flattened: `setp.lt.s32 p|q, a, b` has 2 destinations and 2 sources, and
// `mov.b64 {lo, hi}, x` has 2 and 1. A source `!p` has been negated already. If any operand of a
// video instruction has a selector or a sign, those of all operands follow the opcode after a
// space: `vadd.u32.u32.u32 d, -a.b0, b.h1` is "vadd.u32.u32.u32 ,-b0,h1".
std::optional<Operation> findOperation(std::string_view opcode, unsigned destinations,
                                       unsigned sources);

// What atom and red leave in memory. Values are zero-extended; only cas uses `c`.
using AtomicFunction = uint64_t (*)(uint64_t old, uint64_t b, uint64_t c);

struct AtomicOperation {
  AtomicFunction onGlobal;
  AtomicFunction onShared;  // The two differ in how they treat subnormal numbers.
  unsigned bytes;
};

// Takes the operator and the type alone: "add.f32", "cas.b64", "add.noftz.f16x2".
std::optional<AtomicOperation> findAtomic(std::string_view operation);

}  // namespace alu
}  // namespace warpkit::emulator
