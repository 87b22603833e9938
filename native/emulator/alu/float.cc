// Correctly rounded f32 and f64 arithmetic.
#include <cfenv>

#include "emulator/alu/families.h"
#include "emulator/alu/float_math.h"
#include "emulator/alu/lanes.h"

namespace warpkit::emulator::alu {
namespace {

struct Modifiers {
  Rounding rounding;
  bool ftz;
  bool sat;
  uint8_t unused;
};

struct ExtremumModifiers {
  bool ftz;
  bool nanWins;
  bool xorSign;
  uint8_t unused;
};

class RoundingScope {
 public:
  explicit RoundingScope(Rounding rounding) {
    constexpr int kModes[] = {FE_TONEAREST, FE_TOWARDZERO, FE_DOWNWARD, FE_UPWARD};
    std::fesetround(kModes[static_cast<int>(rounding)]);
  }
  ~RoundingScope() { std::fesetround(FE_TONEAREST); }
  RoundingScope(const RoundingScope&) = delete;
  RoundingScope& operator=(const RoundingScope&) = delete;
};

// The arithmetic cannot leave the scope: it lies between loads and stores of the registers, which
// fesetround might touch for all that the compiler knows.
template <auto F>
void runDirected(std::byte* registers, const Operands& operands, LaneMask active) {
  const RoundingScope scope(bitCast<Modifiers>(operands.detail).rounding);
  rows::vectorFunction<F>()(registers, operands, active);
}

template <auto F>
Operation rounded(Modifiers m) {
  Operation operation = vectorised<F>(m);
  if (m.rounding != Rounding::nearest) operation.run = runDirected<F>;
  return operation;
}

// clang-format off
template <class F> F sum(F a, F b) { return a + b; }
template <class F> F difference(F a, F b) { return a - b; }
template <class F> F product(F a, F b) { return a * b; }
template <class F> F quotient(F a, F b) { return a / b; }
template <class F> F fused(F a, F b, F c) { return std::fma(a, b, c); }
template <class F> F reciprocal(F a) { return 1 / a; }
template <class F> F root(F a) { return std::sqrt(a); }
template <class F> F absolute(F a) { return std::fabs(a); }
template <class F> F negated(F a) { return -a; }
template <class F> F signOnto(F sign, F magnitude) { return std::copysign(magnitude, sign); }
// clang-format on

float twiceProduct(float a, float b) { return 2 * a * b; }
float twiceQuotient(float a, float b) { return 2 * a / b; }
float twiceFused(float a, float b, float c) { return std::fma(2 * a, b, 2 * c); }
float twiceReciprocal(float a) { return 2 / a; }

// Adds the GPU's treatment of NaNs, subnormals and saturation to an IEEE operation.
//
// .ftz flushes what is below the normal range after rounding to full precision, which includes some
// results that IEEE's coarser subnormal rounding lifts into it. `Twice` computes double the result,
// to tell those apart. Sums and roots cannot be inexact there and need none.
template <auto F, auto Twice = nullptr>
struct Gpu;

template <class... Floats, float (*F)(float, Floats...), auto Twice>
struct Gpu<F, Twice> {
  static float plain(float a, Floats... rest) { return canonical(F(a, rest...)); }

  static float modified(float a, Floats... rest, Modifiers m) {
    float result = flushIf(m.ftz, plain(flushIf(m.ftz, a), flushIf(m.ftz, rest)...));
    if constexpr (!std::is_null_pointer_v<decltype(Twice)>) {
      const float twice = Twice(flushSubnormal(a), flushSubnormal(rest)...);
      const uint32_t lifted = maskIfBelow(magnitudeOf(result), (uint32_t{m.ftz} << 23) + 1) &
                              maskIfBelow(magnitudeOf(twice), bitsOf(0x1p-125f));
      result = blend(lifted, std::copysign(0.0f, result), result);
    }
    return choose(m.sat, saturate(result), result);
  }

  static Operation operation(Modifiers m) {
    return m.ftz || m.sat ? rounded<modified>(m) : rounded<plain>(m);
  }
};

template <class... Doubles, double (*F)(double, Doubles...), auto Twice>
struct Gpu<F, Twice> {
  static double plain(double a, Doubles... rest) { return withNanOf(F(a, rest...), a, rest...); }

  static Operation operation(Modifiers m) { return rounded<plain>(m); }
};

template <bool kMaximum>
float modifiedExtremum(float a, float b, ExtremumModifiers m) {
  return extremum<kMaximum>(flushIf(m.ftz, a), flushIf(m.ftz, b), m.nanWins, m.xorSign);
}

template <bool kMaximum, class F>
F plainExtremum(F a, F b) {
  if constexpr (sizeof(F) == 4) {
    return canonical(extremum<kMaximum>(a, b));
  } else {
    return withNanOf(extremum<kMaximum>(a, b), a, b);
  }
}

template <bool kMaximum, class F>
Found findExtremum(Mnemonic& m) {
  if constexpr (sizeof(F) == 4) {
    const ExtremumModifiers modifiers{m.take("ftz"), m.take("NaN"), m.take("xorsign"), 0};
    if (modifiers.xorSign && !m.take("abs")) return std::nullopt;
    if (modifiers.ftz || modifiers.nanWins || modifiers.xorSign) {
      return vectorised<modifiedExtremum<kMaximum>>(modifiers);
    }
  }
  return vectorised<plainExtremum<kMaximum, F>>();
}

template <class F>
Found findOfType(Mnemonic& m) {
  if (m.name == "copysign") return vectorised<signOnto<F>>();
  if (m.name == "min") return findExtremum<false, F>(m);
  if (m.name == "max") return findExtremum<true, F>(m);

  constexpr bool kSingle = sizeof(F) == 4;
  Modifiers modifiers{};
  modifiers.ftz = kSingle && m.take("ftz");
  if (m.name == "abs") return Gpu<absolute<F>>::operation(modifiers);
  if (m.name == "neg") return Gpu<negated<F>>::operation(modifiers);

  const std::optional<Rounding> rounding = m.takeRounding();
  modifiers.rounding = rounding.value_or(Rounding::nearest);
  if (rounding) {
    if (m.name == "div") return Gpu<quotient<F>, twiceQuotient>::operation(modifiers);
    if (m.name == "rcp") {
      m.take("ftz");  // ptxas takes it for f64 too, and ignores it.
      return Gpu<reciprocal<F>, twiceReciprocal>::operation(modifiers);
    }
    if (m.name == "sqrt") return Gpu<root<F>>::operation(modifiers);
  }

  modifiers.sat = kSingle && m.take("sat");
  if (m.name == "add") return Gpu<sum<F>>::operation(modifiers);
  if (m.name == "sub") return Gpu<difference<F>>::operation(modifiers);
  if (m.name == "mul") return Gpu<product<F>, twiceProduct>::operation(modifiers);
  if (rounding && (m.name == "fma" || m.name == "mad"))
    return Gpu<fused<F>, twiceFused>::operation(modifiers);
  return std::nullopt;
}

}  // namespace

Found findFloat(Mnemonic& m) {
  const Type type = m.takeType();
  if (type == Type::f32) return findOfType<float>(m);
  if (type == Type::f64) return findOfType<double>(m);
  return std::nullopt;
}

}  // namespace warpkit::emulator::alu
