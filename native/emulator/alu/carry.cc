// Extended precision: add.cc, addc, sub.cc, subc, mad.cc and madc.
#include "emulator/alu/families.h"
#include "emulator/alu/integer_math.h"
#include "emulator/alu/lanes.h"

namespace warpkit::emulator::alu {
namespace {

struct Modifiers {
  uint8_t takesCarry, subtracts, high, isSigned;
};

// The GPU subtracts by adding the complement, so after a subtraction its flag means "no borrow".
template <class U>
struct Sum {
  U value;
  Carry carry;

  Sum(U a, U b, Carry in, Modifiers m) {
    const U addend = b ^ (U{0} - m.subtracts);
    const uint32_t one = (static_cast<uint32_t>(in) & m.takesCarry) | (m.subtracts & ~m.takesCarry);
    value = a + addend + one;
    carry = static_cast<Carry>(((a & addend) | ((a | addend) & ~value)) >> (kBits<U> - 1));
  }
};

template <class U>
U sum(U a, U b, Carry in, Modifiers m) {
  return Sum<U>(a, b, in, m).value;
}

template <class U>
Carry carryOfSum(U a, U b, Carry in, Modifiers m) {
  return Sum<U>(a, b, in, m).carry;
}

template <auto F, class U>
auto ofProduct(U a, U b, U c, Carry in, Modifiers m) {
  using S = std::make_signed_t<U>;
  const U product = !m.high ? a * b : m.isSigned ? U(multiplyHigh<S>(a, b)) : multiplyHigh(a, b);
  return F(product, c, in, m);
}

template <class U>
Operation carrying(bool multiplies, bool givesCarry, Modifiers m) {
  if (!multiplies) {
    return givesCarry ? vectorised<sum<U>, carryOfSum<U>>(m) : vectorised<sum<U>>(m);
  }
  return givesCarry ? laneByLane<ofProduct<sum<U>, U>, ofProduct<carryOfSum<U>, U>>(m)
                    : laneByLane<ofProduct<sum<U>, U>>(m);
}

}  // namespace

Found findCarrying(Mnemonic& m) {
  const Type type = m.takeType();
  if (!isInteger(type) || widthOf(type) < 32) return std::nullopt;

  Modifiers modifiers{};
  modifiers.takesCarry = m.name == "addc" || m.name == "subc" || m.name == "madc";
  const std::string_view name = modifiers.takesCarry ? m.name.substr(0, 3) : m.name;
  const bool givesCarry = m.take("cc");
  const bool multiplies = name == "mad";
  if (!givesCarry && !modifiers.takesCarry) return std::nullopt;
  if (multiplies) {
    modifiers.high = m.take("hi");
    modifiers.isSigned = isSigned(type);
    if (!modifiers.high && !m.take("lo")) return std::nullopt;
  } else {
    modifiers.subtracts = name == "sub";
    if (!modifiers.subtracts && name != "add") return std::nullopt;
  }
  return widthOf(type) == 32 ? carrying<uint32_t>(multiplies, givesCarry, modifiers)
                             : carrying<uint64_t>(multiplies, givesCarry, modifiers);
}

}  // namespace warpkit::emulator::alu
