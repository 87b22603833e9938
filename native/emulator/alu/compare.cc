// setp, set and testp.
#include "emulator/alu/families.h"
#include "emulator/alu/float_format.h"
#include "emulator/alu/float_math.h"
#include "emulator/alu/integer_math.h"
#include "emulator/alu/lanes.h"
#include "emulator/alu/relation.h"

namespace warpkit::emulator::alu {
namespace {

enum class Combine : uint8_t { both, either, one };

struct Modifiers {
  Type source;
  Type result;
  Relation relation : 4;
  bool ftz : 1;
  Combine combine;
};

Relation takeRelation(Mnemonic& m, Type type) {
  if (isUntyped(type)) return m.take("eq") ? kEqual : m.take("ne") ? kLess | kGreater : 0;
  if (const Relation ordering = takeOrdering(m)) return ordering;
  if (isInteger(type)) {
    constexpr Relation kUnsigned[] = {kLess, kLess | kEqual, kGreater, kGreater | kEqual};
    const auto index = isSigned(type) ? std::nullopt : m.takeOneOf({"lo", "ls", "hi", "hs"});
    return index ? kUnsigned[*index] : 0;
  }
  const auto index = m.takeOneOf({"num", "nan", "ltu", "equ", "leu", "gtu", "neu", "geu"});
  return index ? *index + (kLess | kEqual | kGreater) : 0;
}

// The plain `setp p, a, b` stands before nearly every branch, so it has loops of its own. Swapping
// the operands and inverting the answer bring the operators down to three.
struct Shortcut {
  bool swap;
  bool invert;
  uint16_t unused;
};

// clang-format off
template <class T> bool less(T a, T b) { return a < b; }
template <class T> bool equal(T a, T b) { return a == b; }
template <class T> bool lessOrEqual(T a, T b) { return a <= b; }
// clang-format on

template <auto F>
bool flushedFirst(float a, float b) {
  return F(flushSubnormal(a), flushSubnormal(b));
}

template <auto F>
void runShortcut(std::byte* registers, const Operands& operands, LaneMask active) {
  const auto shortcut = bitCast<Shortcut>(operands.detail);
  const Operands ordered{
      {operands.at[0], operands.at[1 + shortcut.swap], operands.at[2 - shortcut.swap]}, 0};
  rows::run<false, 0, F>(registers, ordered, active);
  *rows::at<LaneMask>(registers, operands.at[0]) ^= shortcut.invert ? active : 0;
}

template <auto F>
WARPKIT_VECTOR_TARGET void runVectorShortcut(std::byte* registers, const Operands& operands,
                                             LaneMask active) {
  runShortcut<F>(registers, operands, active);
}

template <auto F>
Operation shortcutFor(Shortcut shortcut, bool ftz) {
  if constexpr (std::is_same_v<decltype(F), bool (*)(float, float)>) {
    if (ftz) {
      return {useVectorTarget() ? runVectorShortcut<flushedFirst<F>> : runShortcut<flushedFirst<F>>,
              bitCast<uint32_t>(shortcut), rows::signature<F>()};
    }
  }
  return {useVectorTarget() ? runVectorShortcut<F> : runShortcut<F>, bitCast<uint32_t>(shortcut),
          rows::signature<F>()};
}

template <class T>
Found findShortcut(Relation relation, bool ftz) {
  constexpr Relation kPossible =
      kLess | kEqual | kGreater | (std::is_integral_v<T> ? 0 : kUnordered);
  for (const bool invert : {false, true}) {
    const Relation wanted = invert ? relation ^ kPossible : relation;
    const Shortcut shortcut{(wanted & kGreater) != 0, invert, 0};
    if (wanted == kEqual) return shortcutFor<equal<T>>(shortcut, ftz);
    if (wanted == kLess || wanted == kGreater) return shortcutFor<less<T>>(shortcut, ftz);
    if constexpr (!std::is_integral_v<T>) {
      if (wanted == (kLess | kEqual) || wanted == (kGreater | kEqual)) {
        return shortcutFor<lessOrEqual<T>>(shortcut, ftz);
      }
    }
  }
  return std::nullopt;
}

// The general forms, for any source type. `U` is its row.
bool test(uint64_t a, uint64_t b, Modifiers m) {
  if (isInteger(m.source) || isUntyped(m.source)) {
    const bool sign = isSigned(m.source);
    const int64_t x = extend(a, widthOf(m.source), sign), y = extend(b, widthOf(m.source), sign);
    return sign ? holds(m.relation, x, y) : holds<uint64_t>(m.relation, x, y);
  }
  const Format& format = formatOf(m.source);
  const auto value = [&](uint64_t bits) {
    return format.decode(m.ftz ? format.flushed(bits) : bits);
  };
  return holds(m.relation, value(a), value(b));
}

bool combined(bool outcome, Modifiers) { return outcome; }

bool combined(bool outcome, Modifiers m, bool c) {
  return m.combine == Combine::both     ? outcome && c
         : m.combine == Combine::either ? outcome || c
                                        : outcome != c;
}

// `Predicate` is `bool` where the instruction has a predicate to combine with.
template <class U, class... Predicate>
struct General {
  static bool first(U a, U b, Predicate... c, Modifiers m) {
    return combined(test(a, b, m), m, c...);
  }

  // The upper halves' outcome for a pair, and otherwise the complement.
  static bool second(U a, U b, Predicate... c, Modifiers m) {
    return combined(isHalfPair(m.source) ? test(a >> 16, b >> 16, m) : !test(a, b, m), m, c...);
  }

  static uint32_t value(U a, U b, Predicate... c, Modifiers m) {
    const bool pair = isHalfPair(m.source);
    const auto truth = static_cast<uint32_t>(!isInteger(m.result) ? formatOf(m.result).encode(1)
                                             : pair || m.result == Type::u16 ? 0xffff
                                                                             : 0xffffffff);
    const uint32_t low = first(a, b, c..., m) ? truth : 0;
    return pair && second(a, b, c..., m) ? low | truth << 16 : low;
  }

  static Operation operation(unsigned destinations, Modifiers m) {
    Operation found = m.result != Type::pred ? laneByLane<value>(m)
                      : destinations == 1    ? laneByLane<first>(m)
                                             : laneByLane<first, second>(m);
    found.signature.replace(destinations, 2, 2, letterOf(m.source));
    return found;
  }
};

bool canCompare(Type source, Type result) {
  const bool whole = (isInteger(source) || isUntyped(source)) && widthOf(source) >= 16;
  if (!whole && !isScalarFloat(source) && !isHalfPair(source)) return false;
  if (result == Type::pred || result == Type::u32 || result == Type::s32) return true;
  if (isHalfPair(source)) return result == source;
  if (result == Type::u16 || result == Type::s16) return !whole && widthOf(source) == 16;
  return result == Type::f16 || result == Type::bf16 || result == Type::f32;
}

// Zero counts as normal.
struct Classes {
  enum : uint32_t { kNormal = 1, kSubnormal = 2, kInfinite = 4, kNan = 8 };
  uint32_t accepted;
};

template <class F>
bool belongs(F a, Classes classes) {
  return classes.accepted & (isNan(a)                     ? Classes::kNan
                             : std::isinf(a)              ? Classes::kInfinite
                             : a == 0 || std::isnormal(a) ? Classes::kNormal
                                                          : Classes::kSubnormal);
}

Found findClassTest(Mnemonic& m) {
  constexpr uint32_t kFinite = Classes::kNormal | Classes::kSubnormal;
  constexpr uint32_t kAccepted[] = {
      Classes::kNormal, Classes::kSubnormal,         Classes::kInfinite, Classes::kNan,
      kFinite,          kFinite | Classes::kInfinite};
  const auto index =
      m.takeOneOf({"normal", "subnormal", "infinite", "notanumber", "finite", "number"});
  const Type type = m.takeType();
  if (index && type == Type::f32) return laneByLane<belongs<float>>(Classes{kAccepted[*index]});
  if (index && type == Type::f64) return laneByLane<belongs<double>>(Classes{kAccepted[*index]});
  return std::nullopt;
}

}  // namespace

Found findComparison(Mnemonic& m) {
  if (m.name == "testp") return findClassTest(m);
  if (m.name != "setp" && m.name != "set") return std::nullopt;

  Modifiers modifiers{};
  modifiers.result = m.name == "setp" ? Type::pred : m.takeType();
  const Type type = modifiers.source = m.takeType();
  const Relation relation = takeRelation(m, type);
  if (!relation || !canCompare(type, modifiers.result)) return std::nullopt;
  if (m.destinations != 2 && m.destinations != 1) return std::nullopt;
  modifiers.relation = relation;
  modifiers.ftz = (type == Type::f32 || isF16(type)) && m.take("ftz");

  const bool wide = widthOf(type) == 64;
  if (const auto combine = m.takeOneOf({"and", "or", "xor"})) {
    modifiers.combine = static_cast<Combine>(*combine);
    return wide ? General<uint64_t, bool>::operation(m.destinations, modifiers)
                : General<uint32_t, bool>::operation(m.destinations, modifiers);
  }
  if (m.name == "setp" && m.destinations == 1) {
    const auto find = [&](auto zero) {
      return findShortcut<decltype(zero)>(relation, modifiers.ftz);
    };
    Found found = type == Type::f32   ? find(0.0f)
                  : type == Type::f64 ? find(0.0)
                                      : withInteger(type, find);
    if (found) return found;
  }
  return wide ? General<uint64_t>::operation(m.destinations, modifiers)
              : General<uint32_t>::operation(m.destinations, modifiers);
}

}  // namespace warpkit::emulator::alu
