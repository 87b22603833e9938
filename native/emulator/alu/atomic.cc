// The values that atom and red compute. Making the update atomic is the engine's part.
#include "emulator/alu/alu.h"
#include "emulator/alu/float_format.h"
#include "emulator/alu/float_math.h"
#include "emulator/alu/integer_math.h"

namespace warpkit::emulator::alu {
namespace {

using FoundAtomic = std::optional<AtomicOperation>;

template <class T, auto F>
uint64_t onIntegers(uint64_t old, uint64_t b, uint64_t) {
  return static_cast<std::make_unsigned_t<T>>(F(static_cast<T>(old), static_cast<T>(b)));
}

template <class T, auto F>
AtomicOperation integer() {
  return {onIntegers<T, F>, onIntegers<T, F>, sizeof(T)};
}

template <class U>
U exchange(U, U b) {
  return b;
}

uint32_t increment(uint32_t old, uint32_t limit) { return old >= limit ? 0 : old + 1; }
uint32_t decrement(uint32_t old, uint32_t limit) {
  return old == 0 || old > limit ? limit : old - 1;
}

template <class U>
uint64_t compareAndSwap(uint64_t old, uint64_t expected, uint64_t desired) {
  return static_cast<U>(old) == static_cast<U>(expected) ? static_cast<U>(desired) : old;
}

template <bool kFlush>
uint64_t addF32(uint64_t old, uint64_t b, uint64_t) {
  const auto value = [](uint64_t bits) { return flushIf(kFlush, bitCast<float>(uint32_t(bits))); };
  return bitsOf(flushIf(kFlush, canonical(value(old) + value(b))));
}

// Global memory adds in a unit of its own, which passes a signalling NaN on as it is.
template <bool kGlobal>
uint64_t addF64(uint64_t old, uint64_t b, uint64_t) {
  const double x = bitCast<double>(old), y = bitCast<double>(b);
  if (kGlobal && (isNan(x) || isNan(y))) return isNan(y) ? b : old;
  return bitsOf(withNanOf(x + y, x, y));
}

// A double has more than twice the precision, so rounding a sum twice does no harm.
template <Type kType, auto F>
uint64_t inHalves(uint64_t old, uint64_t b, uint64_t) {
  const Format& format = formatOf(kType);
  const auto one = [&](uint32_t x, uint32_t y) {
    return format.encode(F(format.decode(x), format.decode(y)));
  };
  return onHalves(isHalfPair(kType), one, static_cast<uint32_t>(old), static_cast<uint32_t>(b));
}

double sum(double a, double b) { return a + b; }
double least(double a, double b) { return extremum<false>(a, b); }
double greatest(double a, double b) { return extremum<true>(a, b); }

// min and max exist only in the vector forms, which the engine takes an element at a time.
template <Type kType>
FoundAtomic findHalf(Mnemonic& m) {
  const AtomicFunction f = m.name == "add"   ? inHalves<kType, sum>
                           : m.name == "min" ? inHalves<kType, least>
                           : m.name == "max" ? inHalves<kType, greatest>
                                             : nullptr;
  if (!f || !m.take("noftz")) return std::nullopt;
  return AtomicOperation{f, f, widthOf(kType) / 8};
}

template <class U>
FoundAtomic findUntyped(std::string_view name) {
  if (name == "cas") return AtomicOperation{compareAndSwap<U>, compareAndSwap<U>, sizeof(U)};
  if constexpr (sizeof(U) >= 4) {
    if (name == "and") return integer<U, bitAnd<U>>();
    if (name == "or") return integer<U, bitOr<U>>();
    if (name == "xor") return integer<U, bitXor<U>>();
    if (name == "exch") return integer<U, exchange<U>>();
  }
  return std::nullopt;
}

template <class T>
FoundAtomic findArithmetic(std::string_view name) {
  if (name == "add") return integer<T, add<T>>();
  if (name == "min") return integer<T, minimum<T>>();
  if (name == "max") return integer<T, maximum<T>>();
  if constexpr (std::is_same_v<T, uint32_t>) {
    if (name == "inc") return integer<T, increment>();
    if (name == "dec") return integer<T, decrement>();
  }
  return std::nullopt;
}

FoundAtomic findOfType(Mnemonic& m, Type type) {
  if (type == Type::b16) return findUntyped<uint16_t>(m.name);
  if (type == Type::b32) return findUntyped<uint32_t>(m.name);
  if (type == Type::b64) return findUntyped<uint64_t>(m.name);
  if (type == Type::u32) return findArithmetic<uint32_t>(m.name);
  if (type == Type::s32) return findArithmetic<int32_t>(m.name);
  if (type == Type::u64) return findArithmetic<uint64_t>(m.name);
  if (type == Type::s64) return findArithmetic<int64_t>(m.name);
  if (type == Type::f16) return findHalf<Type::f16>(m);
  if (type == Type::bf16) return findHalf<Type::bf16>(m);
  if (type == Type::f16x2) return findHalf<Type::f16x2>(m);
  if (type == Type::bf16x2) return findHalf<Type::bf16x2>(m);
  if (m.name == "add" && type == Type::f32) return AtomicOperation{addF32<true>, addF32<false>, 4};
  if (m.name == "add" && type == Type::f64) return AtomicOperation{addF64<true>, addF64<false>, 8};
  return std::nullopt;
}

}  // namespace

std::optional<AtomicOperation> findAtomic(std::string_view operation) {
  Mnemonic mnemonic(operation, 1, 1);
  const FoundAtomic found = findOfType(mnemonic, mnemonic.takeType());
  return mnemonic.exhausted() ? found : std::nullopt;
}

}  // namespace warpkit::emulator::alu
