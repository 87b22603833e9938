// cvt, but for cvt.pack.
#include "emulator/alu/families.h"
#include "emulator/alu/float_format.h"
#include "emulator/alu/half_math.h"
#include "emulator/alu/integer_math.h"
#include "emulator/alu/lanes.h"

namespace warpkit::emulator::alu {
namespace {

struct Conversion {
  Type to;
  Type from;
  bool ftz;
  Rounding rounding : 2;
  bool integral : 1, sat : 1, relu : 1, finite : 1;
};

uint64_t extended(uint64_t bits, Type type) { return extend(bits, widthOf(type), isSigned(type)); }

uint64_t greatestOf(Type integer) { return lowBits(widthOf(integer) - isSigned(integer)); }
uint64_t leastOf(Type integer) { return isSigned(integer) ? ~greatestOf(integer) : 0; }

uint64_t saturateInteger(uint64_t bits, Conversion c) {
  const uint64_t value = extended(bits, c.from);
  if (isSigned(c.from) && static_cast<int64_t>(value) < 0) {
    return maximum<int64_t>(value, leastOf(c.to));
  }
  return minimum(value, greatestOf(c.to));
}

uint64_t integerToFloat(uint64_t bits, Conversion c) {
  const uint64_t value = extended(bits, c.from);
  const bool negative = isSigned(c.from) && static_cast<int64_t>(value) < 0;
  if (c.sat) return formatOf(c.to).encode(negative || value == 0 ? 0 : 1);
  return formatOf(c.to).encodeInteger(negative, negative ? 0 - value : value, c.rounding);
}

// ptxas drops .ftz from a conversion to f16.
double sourceValue(uint64_t bits, Conversion c) {
  const Format& format = formatOf(c.from);
  const double x = format.decode(
      c.ftz && c.from == Type::f32 && c.to != Type::f16 ? format.flushed(bits) : bits);
  if (!c.integral) return x;
  if (c.rounding == Rounding::nearest) return std::nearbyint(x);
  if (c.rounding == Rounding::zero) return std::trunc(x);
  return c.rounding == Rounding::down ? std::floor(x) : std::ceil(x);
}

uint64_t floatToInteger(uint64_t bits, Conversion c) {
  const double x = sourceValue(bits, c);
  if (isNan(x)) {
    const bool wide = c.from == Type::f64 || widthOf(c.to) == 64;
    return extended(uint64_t{wide} << (widthOf(c.to) - 1), c.to);
  }
  if (x >= static_cast<double>(greatestOf(c.to))) return greatestOf(c.to);
  if (x <= static_cast<double>(static_cast<int64_t>(leastOf(c.to)))) return leastOf(c.to);
  return x < 0 ? static_cast<uint64_t>(static_cast<int64_t>(x)) : static_cast<uint64_t>(x);
}

// A conversion that involves f64 keeps a NaN's sign and leading payload. Others do not, nor does
// the flushing of an f32.
uint64_t convertNan(uint64_t bits, Conversion c) {
  const Format &from = formatOf(c.from), &to = formatOf(c.to);
  if (c.from != Type::f64 && c.to != Type::f64) return to.nan();
  if (c.ftz && c.from == Type::f32) bits = from.nan();
  const uint64_t payload = bits << (64 - from.fractionBits) >> (64 - to.fractionBits);
  return (bits & from.sign() ? to.sign() : 0) | to.infinity() | to.leastNormal() / 2 | payload;
}

uint64_t floatToFloat(uint64_t bits, Conversion c) {
  const Format& to = formatOf(c.to);
  double x = sourceValue(bits, c);
  if (c.sat) x = saturate(x);
  if (isNan(x)) return convertNan(bits, c);
  if (c.relu && x <= 0) return 0;
  // .ftz flushes what is below the normal range after rounding to full precision.
  if (c.ftz && c.to == Type::f32 &&
      (to.encode(2 * x, c.rounding) & to.nan()) < 2 * to.leastNormal()) {
    x = std::copysign(0.0, x);
  }
  const uint64_t result = to.encode(x, c.rounding);
  return c.finite && (result & to.nan()) > to.greatest() ? result - 1 : result;
}

uint32_t toTf32(float a, Conversion c) {
  return static_cast<uint32_t>(floatToFloat(bitsOf(a), c)) << (23 - kTf32.fractionBits);
}

// ptxas does .rna in integer arithmetic, which cuts a NaN short and may leave an infinity.
uint32_t toTf32TiesAway(float a, Conversion c) {
  constexpr uint32_t kUnit = 1 << (23 - kTf32.fractionBits);
  const uint32_t bits = (bitsOf(a) + (std::isfinite(a) ? kUnit / 2 : 0)) & ~(kUnit - 1);
  return c.finite && !std::isfinite(bitCast<float>(bits)) ? bits - kUnit : bits;
}

uint32_t twoToPair(float high, float low, Conversion c) {
  return static_cast<uint32_t>(floatToFloat(bitsOf(high), c) << widthOf(c.to) / 2 |
                               floatToFloat(bitsOf(low), c));
}

uint32_t pairToPair(uint32_t a, Conversion c) {
  return static_cast<uint32_t>(floatToFloat(a >> widthOf(c.from) / 2, c) << widthOf(c.to) / 2 |
                               floatToFloat(a, c));
}

template <auto F, class To, class From>
To onRows(From a, Conversion c) {
  return static_cast<To>(F(a, c));
}

template <auto F>
Operation general(Conversion c) {
  const bool wide = widthOf(c.to) == 64;
  Operation operation = widthOf(c.from) == 64
                            ? (wide ? laneByLane<onRows<F, uint64_t, uint64_t>>(c)
                                    : laneByLane<onRows<F, uint32_t, uint64_t>>(c))
                            : (wide ? laneByLane<onRows<F, uint64_t, uint32_t>>(c)
                                    : laneByLane<onRows<F, uint32_t, uint32_t>>(c));
  operation.signature = {letterOf(c.to), letterOf(c.from)};
  return operation;
}

// Between integers: the narrower type picks the bits, and each type's sign extends them in turn.
struct Resize {
  uint8_t fromWidth, toWidth;
  bool fromSigned, toSigned;
};

template <class U>
U extendInRow(U value, unsigned width, bool isSigned) {
  const U sign = U{isSigned} << (minimum(width, kBits<U>) - 1);
  return ((value & static_cast<U>(lowBits(width))) ^ sign) - sign;
}

template <class To, class From>
To resize(From a, Resize r) {
  return extendInRow(extendInRow(static_cast<To>(a), r.fromWidth, r.fromSigned), r.toWidth,
                     r.toSigned);
}

template <class To, class From>
To cast(From a) {
  return static_cast<To>(a);
}

Operation betweenIntegers(Type to, Type from) {
  const Resize r{uint8_t(widthOf(from)), uint8_t(widthOf(to)), isSigned(from), isSigned(to)};
  if (r.toWidth == 64 && from == Type::u32) return vectorised<cast<uint64_t, uint32_t>>();
  if (r.toWidth == 64 && from == Type::s32) return vectorised<cast<uint64_t, int32_t>>();
  if (r.fromWidth == 64) {
    return r.toWidth == 64 ? vectorised<cast<uint64_t, uint64_t>>()
                           : vectorised<resize<uint32_t, uint64_t>>(r);
  }
  return r.toWidth == 64 ? vectorised<resize<uint64_t, uint32_t>>(r)
                         : vectorised<resize<uint32_t, uint32_t>>(r);
}

// The conversions that C++'s casts and the math library make all the time have loops of their own.

// By way of nearbyint, since compilers will not vectorise floor, ceil or trunc.
template <Rounding kRounding>
float roundToIntegral(float x) {
  if constexpr (kRounding == Rounding::nearest) {
    return std::nearbyint(x);
  } else {
    const float from = kRounding == Rounding::zero ? std::fabs(x)
                       : kRounding == Rounding::up ? -x
                                                   : x;
    const float nearest = std::nearbyint(from);
    const uint32_t overshot = 0 - (bitsOf(from - nearest + 0.0f) >> 31);
    return std::copysign(nearest - blend(overshot, 1.0f, 0.0f), x);
  }
}

template <Rounding kRounding>
float integralFloat(float a, Conversion c) {
  return canonical(roundToIntegral<kRounding>(flushIf(c.ftz, a)));
}

float saturated(float a, Conversion c) { return saturate(flushIf(c.ftz, a)); }

template <Rounding kRounding>
int32_t floatToS32(float a) {
  const float x = kRounding == Rounding::zero ? a : roundToIntegral<kRounding>(a);
  const auto inRange = static_cast<int32_t>(choose(std::fabs(x) < 0x1p31f, x, 0.0f));
  return inRange | (x >= 0x1p31f ? INT32_MAX : 0) | (x <= -0x1p31f ? INT32_MIN : 0);
}

uint32_t floatToU32(float a) {
  const bool upper = a >= 0x1p31f;
  const auto lower = static_cast<uint32_t>(
      floatToS32<Rounding::zero>(choose(a > 0, a - choose(upper, 0x1p31f, 0.0f), 0.0f)));
  return lower | uint32_t{upper} << 31;
}

float f16ToFloat(uint32_t a) { return canonical(F16::decode(a)); }

Found findCommon(Conversion c) {
  const bool nearest = c.rounding == Rounding::nearest;
  if (c.from == Type::f32 && c.to == Type::f32) {
    if (c.sat) return c.integral ? Found() : vectorised<saturated>(c);
    if (!c.integral) return c.ftz ? Found() : vectorised<cast<float, float>>();
    if (nearest) return vectorised<integralFloat<Rounding::nearest>>(c);
    if (c.rounding == Rounding::zero) return vectorised<integralFloat<Rounding::zero>>(c);
    if (c.rounding == Rounding::down) return vectorised<integralFloat<Rounding::down>>(c);
    return vectorised<integralFloat<Rounding::up>>(c);
  }
  if (c.from == Type::f32 && c.rounding == Rounding::zero) {
    if (c.to == Type::s32) return vectorised<floatToS32<Rounding::zero>>();
    if (c.to == Type::u32) return vectorised<floatToU32>();
  }
  if (!nearest || c.sat) return std::nullopt;
  const auto is = [&](Type to, Type from) { return c.to == to && c.from == from; };
  if (is(Type::s32, Type::f32)) return vectorised<floatToS32<Rounding::nearest>>();
  if (is(Type::f32, Type::s32)) return vectorised<cast<float, int32_t>>();
  if (is(Type::f32, Type::u32)) return vectorised<cast<float, uint32_t>>();
  if (is(Type::f16, Type::f32)) return vectorised<F16::encode>();
  if (is(Type::bf16, Type::f32) && !c.ftz) return vectorised<Bf16::encode>();
  if (is(Type::f32, Type::bf16) && !c.ftz) return vectorised<Bf16::decode>();
  if (is(Type::f32, Type::f16)) return vectorised<f16ToFloat>();
  if (is(Type::f64, Type::f64) && !c.integral) return vectorised<cast<double, double>>();
  if (is(Type::f64, Type::s32)) return vectorised<cast<double, int32_t>>();
  if (is(Type::f64, Type::u32)) return vectorised<cast<double, uint32_t>>();
  if (is(Type::f64, Type::f32) && !c.ftz) return vectorised<cast<double, float>>();
  if (is(Type::f32, Type::f64) && !c.ftz) return vectorised<cast<float, double>>();
  return std::nullopt;
}

bool isBytePair(Type type) { return type == Type::e4m3x2 || type == Type::e5m2x2; }

// The forms that may take .relu and .satfinite: from f32 or a pair, into the narrow formats.
Found findNarrow(Mnemonic& m, Conversion c) {
  c.finite = !isBytePair(c.from) && m.take("satfinite");
  if (c.to == Type::tf32 && c.from == Type::f32 && m.take("rna"))
    return laneByLane<toTf32TiesAway>(c);
  c.relu = m.take("relu");
  if (!m.take("rn")) {
    if (isBytePair(c.to) || isBytePair(c.from) || !m.take("rz")) return std::nullopt;
    c.rounding = Rounding::zero;
  }
  if (isBytePair(c.to) && !c.finite) return std::nullopt;
  if (c.from == Type::f32) {
    if (c.to == Type::tf32) return laneByLane<toTf32>(c);
    if (isHalfPair(c.to) || isBytePair(c.to)) return laneByLane<twoToPair>(c);
    if (c.to == Type::f16 || c.to == Type::bf16) return general<floatToFloat>(c);
  }
  if ((c.from == Type::f16x2 && isBytePair(c.to)) || (isBytePair(c.from) && c.to == Type::f16x2)) {
    return laneByLane<pairToPair>(c);
  }
  return std::nullopt;
}

Found findScalar(Mnemonic& m, Conversion c) {
  c.sat = m.take("sat");
  if (isInteger(c.to) && isInteger(c.from)) {
    return c.sat ? general<saturateInteger>(c) : betweenIntegers(c.to, c.from);
  }
  c.ftz = (c.to == Type::f32 || c.from == Type::f32) && m.take("ftz");
  if (isInteger(c.to) || c.to == c.from) {
    const auto index = m.takeOneOf({"rni", "rzi", "rmi", "rpi"});
    if (!index && isInteger(c.to)) return std::nullopt;
    c.integral = index.has_value();
    c.rounding = static_cast<Rounding>(index.value_or(0));
  } else {
    const std::optional<Rounding> rounding = m.takeRounding();
    if (!rounding && (isInteger(c.from) || widthOf(c.to) < widthOf(c.from))) return std::nullopt;
    c.rounding = rounding.value_or(Rounding::nearest);
  }
  if (Found common = findCommon(c)) return common;
  if (isInteger(c.from)) return general<integerToFloat>(c);
  return isInteger(c.to) ? general<floatToInteger>(c) : general<floatToFloat>(c);
}

}  // namespace

Found findConversion(Mnemonic& m) {
  if (m.name != "cvt") return std::nullopt;
  Conversion c{};
  c.to = m.takeType();
  c.from = m.takeType();
  const auto isScalar = [](Type type) { return isInteger(type) || isScalarFloat(type); };
  const bool clamps = Mnemonic(m).takeOneOf({"relu", "satfinite"}).has_value();
  return isScalar(c.to) && isScalar(c.from) && !clamps ? findScalar(m, c) : findNarrow(m, c);
}

}  // namespace warpkit::emulator::alu
