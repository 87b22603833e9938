// Arithmetic on f16 and bf16, alone or in pairs. It is done in double and rounded once.
#include "emulator/alu/families.h"
#include "emulator/alu/float_format.h"
#include "emulator/alu/float_math.h"
#include "emulator/alu/lanes.h"

namespace warpkit::emulator::alu {
namespace {

struct Modifiers {
  Type type;
  Rounding rounding;
  bool ftz;
  bool sat : 1, relu : 1, nanWins : 1, xorSign : 1;
};

// An inexact sum goes to the neighbour whose last bit is odd, so that it can be rounded again to
// fewer bits as if it were exact.
double sumToOdd(double a, double b, Modifiers m) {
  const double sum = a + b;
  if (sum == 0 && m.rounding == Rounding::down) return -(-a - b);
  if (!std::isfinite(sum) || (bitsOf(sum) & 1)) return sum;
  const double fromB = sum - a;
  const double error = (a - (sum - fromB)) + (b - fromB);
  if (error == 0) return sum;
  return bitCast<double>((error > 0) == (sum > 0) ? bitsOf(sum) + 1 : bitsOf(sum) - 1);
}

double sum(Modifiers m, double a, double b) { return sumToOdd(a, b, m); }
double difference(Modifiers m, double a, double b) { return sumToOdd(a, -b, m); }
double product(Modifiers, double a, double b) { return a * b; }
double fused(Modifiers m, double a, double b, double c) { return sumToOdd(a * b, c, m); }
double absolute(Modifiers, double a) { return std::fabs(a); }
double negated(Modifiers, double a) { return -a; }

template <bool kMaximum>
double extreme(Modifiers m, double a, double b) {
  return extremum<kMaximum>(static_cast<float>(a), static_cast<float>(b), m.nanWins, m.xorSign);
}

template <class>
using Register = uint32_t;

template <auto F>
struct InHalves;

template <class... Doubles, double (*F)(Modifiers, Doubles...)>
struct InHalves<F> {
  static uint32_t lane(Register<Doubles>... registers, Modifiers m) {
    const Format& format = formatOf(m.type);
    const auto flush = [&](uint64_t bits) { return m.ftz ? format.flushed(bits) : bits; };
    const auto one = [&](auto... halves) {
      double result = F(m, format.decode(flush(halves))...);
      if (m.sat) result = saturate(result);
      if (m.relu && result <= 0) result = 0;
      return flush(format.encode(result, m.rounding));
    };
    return onHalves(isHalfPair(m.type), one, registers...);
  }
};

template <auto F>
Operation inHalves(Modifiers m) {
  return laneByLane<InHalves<F>::lane>(m);
}

}  // namespace

Found findHalf(Mnemonic& m) {
  Modifiers modifiers{};
  modifiers.type = m.takeType();
  const bool f16 = isF16(modifiers.type);
  if (!f16 && !isBf16(modifiers.type)) return std::nullopt;

  modifiers.ftz = f16 && m.take("ftz");
  if (m.name == "abs") return inHalves<absolute>(modifiers);
  if (m.name == "neg") return inHalves<negated>(modifiers);
  if (m.name == "min" || m.name == "max") {
    modifiers.nanWins = m.take("NaN");
    modifiers.xorSign = m.take("xorsign");
    if (modifiers.xorSign && !m.take("abs")) return std::nullopt;
    return m.name == "min" ? inHalves<extreme<false>>(modifiers)
                           : inHalves<extreme<true>>(modifiers);
  }

  const std::optional<Rounding> rounds = m.takeRounding();
  modifiers.rounding = rounds.value_or(Rounding::nearest);
  if (modifiers.rounding != Rounding::nearest && (f16 || m.name != "fma")) return std::nullopt;
  modifiers.sat = f16 && m.take("sat");
  if (m.name == "add") return inHalves<sum>(modifiers);
  if (m.name == "sub") return inHalves<difference>(modifiers);
  if (m.name == "mul") return inHalves<product>(modifiers);
  modifiers.relu = !modifiers.sat && m.take("relu");
  if (m.name == "fma" && rounds) return inHalves<fused>(modifiers);
  return std::nullopt;
}

}  // namespace warpkit::emulator::alu
