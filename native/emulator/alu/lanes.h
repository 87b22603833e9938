// Makes a warp-wide Operation out of plain functions on one lane's values.
//
// There is one function for each destination, and all take the same parameters. The C++ types give
// the operands' rows: `bool` is a predicate. After the operands may come a `Carry`, or a struct of
// four bytes that holds the instruction's modifiers. A function that returns `Carry` comes last.
// A loop that reads a bit-field of the modifiers may not vectorise.
#pragma once

#include <array>
#include <utility>

#include "emulator/alu/alu.h"
#include "emulator/alu/bit_math.h"

#if defined(__GNUC__) && defined(__x86_64__)
#define WARPKIT_VECTOR_TARGET __attribute__((target("avx2,fma"), flatten))
#else
#define WARPKIT_VECTOR_TARGET
#endif

// Clang has only a pragma that also demands vectors; it checks for overlap at run time instead.
#if defined(__GNUC__) && !defined(__clang__)
#define WARPKIT_LANES_ARE_INDEPENDENT _Pragma("GCC ivdep")
#else
#define WARPKIT_LANES_ARE_INDEPENDENT
#endif

namespace warpkit::emulator::alu {

enum class Carry : uint32_t { clear, set };

// Whether code marked WARPKIT_VECTOR_TARGET may run.
bool useVectorTarget();

namespace rows {

constexpr std::array<LaneMask, kWarpSize> kLaneBit = [] {
  std::array<LaneMask, kWarpSize> bits{};
  for (unsigned lane = 0; lane < kWarpSize; lane++) bits[lane] = LaneMask{1} << lane;
  return bits;
}();

template <class T>
using Stored = std::conditional_t<(sizeof(T) < 4), uint32_t, T>;

template <class T>
constexpr bool kIsOperand = std::is_arithmetic_v<T>;

template <class T>
constexpr const char* letter() {
  if (!kIsOperand<T>) return "";
  if (std::is_same_v<T, bool>) return "p";
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? "f" : "d";
  return sizeof(T) == 8 ? "l" : "r";
}

template <class T>
T* at(std::byte* registers, uint32_t offset) {
  return reinterpret_cast<T*>(registers + offset);
}

template <class T>
T read(std::byte* registers, const Operands& operands, size_t index, unsigned lane) {
  if constexpr (std::is_same_v<T, bool>) {
    return (*at<LaneMask>(registers, operands.at[index]) & kLaneBit[lane]) != 0;
  } else if constexpr (std::is_same_v<T, Carry>) {
    return static_cast<Carry>((*at<LaneMask>(registers, kCarryOffset) & kLaneBit[lane]) != 0);
  } else if constexpr (std::is_class_v<T>) {
    return bitCast<T>(operands.detail);
  } else {
    return static_cast<T>(at<Stored<T>>(registers, operands.at[index])[lane]);
  }
}

inline void writeMask(std::byte* registers, uint32_t offset, LaneMask values, LaneMask active) {
  LaneMask& mask = *at<LaneMask>(registers, offset);
  mask = (mask & ~active) | (values & active);
}

template <class Bits>
void writeRow(Bits* row, const Bits* values, LaneMask active) {
  for (unsigned lane = 0; lane < kWarpSize; lane++) {
    const Bits keep = Bits{0} - ((active & kLaneBit[lane]) == 0);
    row[lane] = (row[lane] & keep) | (values[lane] & ~keep);
  }
}

template <class Signature>
struct Lane;

template <class R, class... Parameters>
struct Lane<R (*)(Parameters...)> {
  using Result = R;
  using Indices = std::index_sequence_for<Parameters...>;

  static std::string sourceLetters() { return (std::string() + ... + letter<Parameters>()); }

  template <auto F, size_t... I>
  static R call(std::byte* registers, const Operands& operands, size_t first, unsigned lane,
                std::index_sequence<I...>) {
    return F(read<Parameters>(registers, operands, first + I, lane)...);
  }
};

template <auto F>
using ResultOf = typename Lane<decltype(F)>::Result;

// A destination may also be a source, so each function's results wait until the rest have run.
template <bool kSkipIdleLanes, size_t kDestination, auto F, auto... Rest>
void run(std::byte* registers, const Operands& given, LaneMask active) {
  using L = Lane<decltype(F)>;
  using R = ResultOf<F>;
  constexpr size_t kFirstSource = ((kDestination + kIsOperand<R>)+... + kIsOperand<ResultOf<Rest>>);
  const Operands operands = given;  // No store to a row can change a copy.
  const auto compute = [&](unsigned lane) {
    if (kSkipIdleLanes && !(active >> lane & 1)) return R{};
    return L::template call<F>(registers, operands, kFirstSource, lane, typename L::Indices{});
  };
  const auto runRest = [&] {
    if constexpr (sizeof...(Rest) > 0) {
      run<kSkipIdleLanes, kDestination + 1, Rest...>(registers, operands, active);
    }
  };

  if constexpr (std::is_same_v<R, bool> || std::is_same_v<R, Carry>) {
    LaneMask values = 0;
    for (unsigned lane = 0; lane < kWarpSize; lane++) {
      values |= kLaneBit[lane] & (LaneMask{0} - static_cast<bool>(compute(lane)));
    }
    runRest();
    writeMask(registers, kIsOperand<R> ? operands.at[kDestination] : kCarryOffset, values, active);
  } else {
    using Bits = std::conditional_t<sizeof(R) == 8, uint64_t, uint32_t>;
    Bits* const row = at<Bits>(registers, operands.at[kDestination]);
    Bits waiting[kWarpSize];
    const bool direct = sizeof...(Rest) == 0 && active == kAllLanes;
    Bits* const values = direct ? row : waiting;
    WARPKIT_LANES_ARE_INDEPENDENT
    for (unsigned lane = 0; lane < kWarpSize; lane++) {
      values[lane] = bitCast<Bits>(static_cast<Stored<R>>(compute(lane)));
    }
    runRest();
    if (!direct) writeRow(row, waiting, active);
  }
}

template <auto... F>
WARPKIT_VECTOR_TARGET void runOnVectorTarget(std::byte* registers, const Operands& operands,
                                             LaneMask active) {
  run<false, 0, F...>(registers, operands, active);
}

template <auto F, auto... Rest>
std::string signature() {
  std::string letters = letter<ResultOf<F>>();
  ((letters += letter<ResultOf<Rest>>()), ...);
  return letters + Lane<decltype(F)>::sourceLetters();
}

template <auto... F>
Function vectorFunction() {
  return useVectorTarget() ? runOnVectorTarget<F...> : run<false, 0, F...>;
}

}  // namespace rows

// For short, branch-free functions. They run on idle lanes too.
template <auto... F, class Modifiers = uint32_t>
Operation vectorised(Modifiers modifiers = {}) {
  return {rows::vectorFunction<F...>(), bitCast<uint32_t>(modifiers), rows::signature<F...>()};
}

// For functions that are long or rare: compiled once, and run on the active lanes only.
template <auto... F, class Modifiers = uint32_t>
Operation laneByLane(Modifiers modifiers = {}) {
  return {rows::run<true, 0, F...>, bitCast<uint32_t>(modifiers), rows::signature<F...>()};
}

}  // namespace warpkit::emulator::alu
