// Arithmetic on f16 and bf16, alone or in pairs. A float has more than twice their precision, so a
// sum or a product may be rounded to float first.
#include "emulator/alu/families.h"
#include "emulator/alu/half_math.h"
#include "emulator/alu/lanes.h"

namespace warpkit::emulator::alu {
namespace {

enum Flag : uint32_t { kPair, kFtz, kSat, kRelu, kNanWins, kXorSign };

struct Modifiers {
  uint32_t flags;

  bool set(Flag flag, bool value) {
    flags |= uint32_t{value} << flag;
    return value;
  }
  uint32_t mask(Flag flag) const { return 0 - (flags >> flag & 1); }
};

// An inexact result goes to the neighbour whose last bit is odd, so that it can be rounded again to
// fewer bits as if it were exact.
float fusedToOdd(float a, float b, float c) {
  const double product = double{a} * b;
  const double sum = product + c;
  const double fromC = sum - product;
  const float rounded = static_cast<float>(sum);
  const double error = (sum - rounded) + ((product - (sum - fromC)) + (c - fromC));
  const auto inexact =
      static_cast<uint32_t>(maskIfBelow<uint64_t>(0, magnitudeOf(error)) & ~maskIfNan(error) & 1);
  const auto tooLarge = static_cast<uint32_t>((bitsOf(error) ^ bitsOf(sum)) >> 63);
  return bitCast<float>((bitsOf(rounded) - (inexact & tooLarge)) | inexact);
}

float sum(Modifiers, float a, float b) { return a + b; }
float difference(Modifiers, float a, float b) { return a - b; }
float product(Modifiers, float a, float b) { return a * b; }
float fused(Modifiers, float a, float b, float c) { return fusedToOdd(a, b, c); }
float absolute(Modifiers, float a) { return std::fabs(a); }
float negated(Modifiers, float a) { return -a; }

template <bool kMaximum>
float extreme(Modifiers m, float a, float b) {
  return extremum<kMaximum>(a, b, m.mask(kNanWins) & 1, m.mask(kXorSign) & 1);
}

float clamped(float x, Modifiers m) {
  const uint32_t negative = (0 - (bitsOf(x) >> 31)) & ~maskIfNan(x);
  return blend(m.mask(kSat), saturate(x), blend(m.mask(kRelu) & negative, 0.0f, x));
}

// Only f16 has .ftz. It flushes what is below the normal range after rounding to 11 bits.
float flushed(float x, Modifiers m) {
  const uint32_t tiny = maskIfBelow(magnitudeOf(x), bitsOf(F16::kLeastNormal) - 0x1000);
  return blend(tiny & m.mask(kFtz), std::copysign(0.0f, x), x);
}

template <class>
using Register = uint32_t;

template <class Half, auto F>
struct InHalves;

template <class Half, class... Floats, float (*F)(Modifiers, Floats...)>
struct InHalves<Half, F> {
  static uint32_t one(Register<Floats>... halves, Modifiers m) {
    return Half::encode(clamped(flushed(F(m, flushed(Half::decode(halves), m)...), m), m));
  }

  static uint32_t lane(Register<Floats>... registers, Modifiers m) {
    return one(registers..., m) | (one(registers >> 16 ..., m) << 16 & m.mask(kPair));
  }
};

template <class Half>
Found findOfType(Mnemonic& m, Modifiers modifiers) {
  constexpr bool kIsF16 = std::is_same_v<Half, F16>;
  modifiers.set(kFtz, kIsF16 && m.take("ftz"));
  if (m.name == "abs") return vectorised<InHalves<Half, absolute>::lane>(modifiers);
  if (m.name == "neg") return vectorised<InHalves<Half, negated>::lane>(modifiers);
  if (m.name == "min" || m.name == "max") {
    modifiers.set(kNanWins, m.take("NaN"));
    if (modifiers.set(kXorSign, m.take("xorsign")) && !m.take("abs")) return std::nullopt;
    return m.name == "min" ? vectorised<InHalves<Half, extreme<false>>::lane>(modifiers)
                           : vectorised<InHalves<Half, extreme<true>>::lane>(modifiers);
  }

  const bool nearest = m.take("rn");
  const bool sat = modifiers.set(kSat, kIsF16 && m.take("sat"));
  if (m.name == "add") return vectorised<InHalves<Half, sum>::lane>(modifiers);
  if (m.name == "sub") return vectorised<InHalves<Half, difference>::lane>(modifiers);
  if (m.name == "mul") return vectorised<InHalves<Half, product>::lane>(modifiers);
  modifiers.set(kRelu, !sat && m.take("relu"));
  if (m.name == "fma" && nearest) return vectorised<InHalves<Half, fused>::lane>(modifiers);
  return std::nullopt;
}

}  // namespace

Found findHalf(Mnemonic& m) {
  const Type type = m.takeType();
  Modifiers modifiers{};
  modifiers.set(kPair, isHalfPair(type));
  if (isF16(type)) return findOfType<F16>(m, modifiers);
  if (isBf16(type)) return findOfType<Bf16>(m, modifiers);
  return std::nullopt;
}

}  // namespace warpkit::emulator::alu
