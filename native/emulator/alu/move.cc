// Instructions that pass bits on unchanged: mov with its packing forms, selp and slct.
#include "emulator/alu/families.h"
#include "emulator/alu/float_math.h"
#include "emulator/alu/lanes.h"

namespace warpkit::emulator::alu {
namespace {

template <class T>
T copy(T a) {
  return a;
}

template <class Whole, class Part>
Whole joinTwo(Part low, Part high) {
  return static_cast<Whole>(low | Whole{high} << kBits<Part>);
}

template <class Whole, class Part>
Whole joinFour(Part a, Part b, Part c, Part d) {
  return joinTwo<Whole>(a, b) | joinTwo<Whole>(c, d) << 2 * kBits<Part>;
}

template <class Whole, class Part, unsigned kIndex>
Part part(Whole a) {
  return static_cast<Part>(a >> kIndex * kBits<Part>);
}

template <class Whole, class Half, class Quarter = void>
Found findPacking(const Mnemonic& m) {
  if (m.destinations == 1 && m.sources == 2) return vectorised<joinTwo<Whole, Half>>();
  if (m.destinations == 2) return vectorised<part<Whole, Half, 0>, part<Whole, Half, 1>>();
  if constexpr (!std::is_void_v<Quarter>) {
    if (m.destinations == 1 && m.sources == 4) return laneByLane<joinFour<Whole, Quarter>>();
    if (m.destinations == 4) {
      return laneByLane<part<Whole, Quarter, 0>, part<Whole, Quarter, 1>, part<Whole, Quarter, 2>,
                        part<Whole, Quarter, 3>>();
    }
  }
  return std::nullopt;
}

template <class U>
U select(U a, U b, bool first) {
  return first ? a : b;
}

template <class U, class Test, bool kFlush = false>
U selectBySign(U a, U b, Test c) {
  if constexpr (kFlush) c = flushSubnormal(c);
  return c >= 0 ? a : b;
}

template <class U>
Found findOnRow(Mnemonic& m) {
  if (m.name == "mov") return vectorised<copy<U>>();
  if (m.name == "selp") return vectorised<select<U>>();
  if (m.name != "slct") return std::nullopt;
  const Type test = m.takeType();
  if (test == Type::s32) return laneByLane<selectBySign<U, int32_t>>();
  if (test != Type::f32) return std::nullopt;
  return m.take("ftz") ? laneByLane<selectBySign<U, float, true>>()
                       : laneByLane<selectBySign<U, float>>();
}

}  // namespace

Found findMove(Mnemonic& m) {
  const Type type = m.takeType();
  if (m.name == "mov" && m.destinations + m.sources > 2) {
    if (type == Type::b16) return findPacking<uint16_t, uint8_t>(m);
    if (type == Type::b32) return findPacking<uint32_t, uint16_t, uint8_t>(m);
    if (type == Type::b64) return findPacking<uint64_t, uint32_t, uint16_t>(m);
    return std::nullopt;
  }
  const bool isFloat = type == Type::f32 || type == Type::f64;
  if (m.destinations != 1 || widthOf(type) < 16) return std::nullopt;
  if (!isFloat && !isInteger(type) && !isUntyped(type)) return std::nullopt;

  Found found = widthOf(type) == 64   ? findOnRow<uint64_t>(m)
                : widthOf(type) == 32 ? findOnRow<uint32_t>(m)
                : isSigned(type)      ? findOnRow<int16_t>(m)
                                      : findOnRow<uint16_t>(m);
  if (found) {
    const size_t values = m.name == "mov" ? 2 : 3;
    found->signature.replace(0, values, values, letterOf(type));
  }
  return found;
}

}  // namespace warpkit::emulator::alu
