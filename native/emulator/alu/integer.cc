// Integer arithmetic on whole registers.
#include "emulator/alu/families.h"
#include "emulator/alu/integer_math.h"
#include "emulator/alu/lanes.h"

namespace warpkit::emulator::alu {
namespace {

// Where the sign changes no bit of the row, both types share one loop.
template <class T>
using Signless = std::conditional_t<sizeof(T) == 2, T, std::make_unsigned_t<T>>;

template <class T>
using Doubled =
    std::conditional_t<std::is_signed_v<T>, std::conditional_t<sizeof(T) == 2, int32_t, int64_t>,
                       std::conditional_t<sizeof(T) == 2, uint32_t, uint64_t>>;

template <class T>
Doubled<T> multiplyWide(T a, T b) {
  return Doubled<T>{a} * Doubled<T>{b};
}

// Multiplies the low 24 bits of each, and keeps 32 bits of the 48 from `kShift` up.
template <class T, unsigned kShift>
T multiply24(T a, T b) {
  constexpr bool kSigned = std::is_signed_v<T>;
  return static_cast<T>(extend(a, 24, kSigned) * extend(b, 24, kSigned) >> kShift);
}

template <auto F, class T, class Sum = decltype(F(T{}, T{}))>
Sum thenAdd(T a, T b, Sum c) {
  return add(F(a, b), c);
}

int32_t addSaturating(int32_t a, int32_t b) { return clampToBits(int64_t{a} + b, 32, true); }
int32_t subtractSaturating(int32_t a, int32_t b) { return clampToBits(int64_t{a} - b, 32, true); }

template <auto F>
int32_t thenAddSaturating(int32_t a, int32_t b, int32_t c) {
  return addSaturating(F(a, b), c);
}

template <auto F>
int32_t thenRelu(int32_t a, int32_t b) {
  return maximum(F(a, b), 0);
}

template <class T>
T negate(T a) {
  return subtract(T{0}, a);
}

template <class T>
T absolute(T a) {
  return a < 0 ? negate(a) : a;
}

// PTX leaves division by zero open. The GPU sets every bit of both quotient and remainder.
template <class T>
T quotient(T a, T b) {
  if (b == 0) return static_cast<T>(-1);
  return std::is_signed_v<T> && b == static_cast<T>(-1) ? negate(a) : static_cast<T>(a / b);
}

template <class T>
T remainder(T a, T b) {
  return b == 0 ? static_cast<T>(-1) : subtract(a, multiply(quotient(a, b), b));
}

// mul, or mad with the same product.
template <auto F, class T>
Operation product(bool adds) {
  return adds ? vectorised<thenAdd<F, T>>() : vectorised<F>();
}

template <class T>
Found findProduct(Mnemonic& m) {
  const bool adds = m.name == "mad";
  if (m.take("lo")) return product<multiply<Signless<T>>, Signless<T>>(adds);
  if (m.take("hi")) return product<multiplyHigh<T>, T>(adds);
  if constexpr (sizeof(T) < 8) {
    if (m.take("wide")) return product<multiplyWide<T>, T>(adds);
  }
  return std::nullopt;
}

template <class T>
Found findPlain(Mnemonic& m) {
  if (m.name == "add") return vectorised<add<Signless<T>>>();
  if (m.name == "sub") return vectorised<subtract<Signless<T>>>();
  if (m.name == "mul" || m.name == "mad") return findProduct<T>(m);
  if (m.name == "min") return vectorised<minimum<T>>();
  if (m.name == "max") return vectorised<maximum<T>>();
  if (m.name == "div") return laneByLane<quotient<T>>();
  if (m.name == "rem") return laneByLane<remainder<T>>();
  if (m.name == "sad") return laneByLane<thenAdd<absoluteDifference<T>, T>>();
  if constexpr (std::is_signed_v<T>) {
    if (m.name == "neg") return vectorised<negate<T>>();
    if (m.name == "abs") return vectorised<absolute<T>>();
  }
  if constexpr (sizeof(T) == 4) {
    if (m.name == "mul24" || m.name == "mad24") {
      if (m.take("lo")) return product<multiply24<T, 0>, T>(m.name == "mad24");
      if (m.take("hi")) return product<multiply24<T, 16>, T>(m.name == "mad24");
    }
  }
  return std::nullopt;
}

Found findSaturating(Mnemonic& m) {
  if (m.name == "add") return laneByLane<addSaturating>();
  if (m.name == "sub") return laneByLane<subtractSaturating>();
  if (!m.take("hi")) return std::nullopt;
  if (m.name == "mad") return laneByLane<thenAddSaturating<multiplyHigh<int32_t>>>();
  if (m.name == "mad24") return laneByLane<thenAddSaturating<multiply24<int32_t, 16>>>();
  return std::nullopt;
}

}  // namespace

Found findInteger(Mnemonic& m) {
  const Type type = m.takeType();
  if (!isInteger(type)) return std::nullopt;
  if (type == Type::s32) {
    if (m.take("sat")) return findSaturating(m);
    if (m.name == "min" && m.take("relu")) return vectorised<thenRelu<minimum<int32_t>>>();
    if (m.name == "max" && m.take("relu")) return vectorised<thenRelu<maximum<int32_t>>>();
  }
  return withInteger(type, [&](auto zero) { return findPlain<decltype(zero)>(m); });
}

}  // namespace warpkit::emulator::alu
