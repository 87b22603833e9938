// An instruction's name, types and modifiers, for a family to pick apart.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <vector>

namespace warpkit::emulator::alu {

// clang-format off
enum class Type : uint8_t {
  none, pred,
  b8, b16, b32, b64, u8, u16, u32, u64, s8, s16, s32, s64,
  u16x2, s16x2,
  f16, bf16, f32, f64, f16x2, bf16x2,
  tf32, e4m3x2, e5m2x2,
};
// clang-format on

constexpr bool isUntyped(Type type) { return type >= Type::b8 && type <= Type::b64; }
constexpr bool isInteger(Type type) { return type >= Type::u8 && type <= Type::s64; }
constexpr bool isSigned(Type type) { return type >= Type::s8 && type <= Type::s64; }
constexpr bool isWord(Type type) { return type == Type::u32 || type == Type::s32; }
constexpr bool isScalarFloat(Type type) { return type >= Type::f16 && type <= Type::f64; }
constexpr bool isHalfPair(Type type) { return type == Type::f16x2 || type == Type::bf16x2; }
constexpr bool isF16(Type type) { return type == Type::f16 || type == Type::f16x2; }
constexpr bool isBf16(Type type) { return type == Type::bf16 || type == Type::bf16x2; }

constexpr unsigned widthOf(Type type) {
  if (isUntyped(type) || isInteger(type)) return 8 << (int(type) - int(Type::b8)) % 4;
  if (type == Type::f16 || type == Type::bf16 || type >= Type::e4m3x2) return 16;
  if (type <= Type::pred) return type == Type::pred;
  return type == Type::f64 ? 64 : 32;
}

// The letter for an operand of this type in Operation::signature.
constexpr char letterOf(Type type) {
  return type == Type::f32 ? 'f' : type == Type::f64 ? 'd' : widthOf(type) == 64 ? 'l' : 'r';
}

enum class Rounding : uint8_t { nearest, zero, down, up };

// Each part is taken at most once. An instruction is understood only if no part is left over, so a
// family refuses a modifier simply by not asking for it. ptxas takes modifiers in any order.
class Mnemonic {
 public:
  // `text` is as for findOperation, and must outlive this.
  Mnemonic(std::string_view text, unsigned destinations, unsigned sources);

  const std::string_view name;
  const unsigned destinations;
  const unsigned sources;

  // The next type, without taking it.
  Type type() const { return types_.empty() ? Type::none : types_.front(); }
  Type takeType();

  bool take(std::string_view modifier);
  // The index of the one that was present.
  std::optional<unsigned> takeOneOf(std::initializer_list<std::string_view> modifiers);
  std::optional<Rounding> takeRounding();

  // What is attached to each operand of a video instruction, such as "-b0"; empty if nothing is.
  std::vector<std::string_view> takeSelectors();

  bool exhausted() const { return types_.empty() && modifiers_.empty() && selectors_.empty(); }

 private:
  std::vector<Type> types_;
  std::vector<std::string_view> modifiers_;
  std::vector<std::string_view> selectors_;
};

}  // namespace warpkit::emulator::alu
