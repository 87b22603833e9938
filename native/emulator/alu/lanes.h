// Makes a warp-wide Operation out of plain functions on one lane's values.
//
// There is one function for each destination, and all take the same parameters. The C++ types give
// the operands' rows: `bool` is a predicate. After the operands may come a `Carry`, or a struct of
// four bytes that holds the instruction's modifiers. A function that returns `Carry` comes last.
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

namespace warpkit::emulator::alu {

struct Carry {
  bool set;
};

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
constexpr const char* letter() {
  if (std::is_class_v<T>) return "";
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
    return {(*at<LaneMask>(registers, kCarryOffset) & kLaneBit[lane]) != 0};
  } else if constexpr (std::is_class_v<T>) {
    return bitCast<T>(operands.detail);
  } else {
    return static_cast<T>(at<Stored<T>>(registers, operands.at[index])[lane]);
  }
}

// Results wait here until every source has been read, since a destination may be one of them.
template <class T>
struct Results {
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  Bits values[kWarpSize];

  void set(unsigned lane, T value) { values[lane] = bitCast<Bits>(static_cast<Stored<T>>(value)); }

  void commit(std::byte* registers, uint32_t offset, LaneMask active) const {
    Bits* row = at<Bits>(registers, offset);
    if (active == kAllLanes) {
      for (unsigned lane = 0; lane < kWarpSize; lane++) row[lane] = values[lane];
      return;
    }
    for (unsigned lane = 0; lane < kWarpSize; lane++) {
      const Bits keep = Bits{0} - ((active & kLaneBit[lane]) == 0);
      row[lane] = (row[lane] & keep) | (values[lane] & ~keep);
    }
  }
};

template <>
struct Results<bool> {
  LaneMask values = 0;

  void set(unsigned lane, bool value) { values |= kLaneBit[lane] & (LaneMask{0} - value); }

  void commit(std::byte* registers, uint32_t offset, LaneMask active) const {
    LaneMask& mask = *at<LaneMask>(registers, offset);
    mask = (mask & ~active) | (values & active);
  }
};

template <>
struct Results<Carry> : Results<bool> {
  void set(unsigned lane, Carry carry) { Results<bool>::set(lane, carry.set); }

  void commit(std::byte* registers, uint32_t, LaneMask active) const {
    Results<bool>::commit(registers, kCarryOffset, active);
  }
};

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

// Computes the first function's results, then the others', and only then writes any.
template <bool kSkipIdleLanes, size_t kDestination, auto F, auto... Rest>
void run(std::byte* registers, const Operands& operands, LaneMask active) {
  using L = Lane<decltype(F)>;
  constexpr size_t kFirstSource =
      kDestination + !std::is_class_v<typename L::Result> +
      (0 + ... + !std::is_class_v<typename Lane<decltype(Rest)>::Result>);
  Results<typename L::Result> results;
  for (unsigned lane = 0; lane < kWarpSize; lane++) {
    results.set(lane, kSkipIdleLanes && !(active >> lane & 1)
                          ? typename L::Result{}
                          : L::template call<F>(registers, operands, kFirstSource, lane,
                                                typename L::Indices{}));
  }
  if constexpr (sizeof...(Rest) > 0) {
    run<kSkipIdleLanes, kDestination + 1, Rest...>(registers, operands, active);
  }
  results.commit(registers, operands.at[kDestination], active);
}

template <auto... F>
WARPKIT_VECTOR_TARGET void runOnVectorTarget(std::byte* registers, const Operands& operands,
                                             LaneMask active) {
  run<false, 0, F...>(registers, operands, active);
}

template <auto F, auto... Rest>
std::string signature() {
  std::string letters = letter<typename Lane<decltype(F)>::Result>();
  ((letters += letter<typename Lane<decltype(Rest)>::Result>()), ...);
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
