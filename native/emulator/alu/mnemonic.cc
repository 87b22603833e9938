#include "emulator/alu/mnemonic.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace warpkit::emulator::alu {
namespace {

// In the order of Type, from Type::pred on.
constexpr std::string_view kTypeNames[] = {"pred", "b8",    "b16",    "b32",  "b64",    "u8",
                                           "u16",  "u32",   "u64",    "s8",   "s16",    "s32",
                                           "s64",  "u16x2", "s16x2",  "f16",  "bf16",   "f32",
                                           "f64",  "f16x2", "bf16x2", "tf32", "e4m3x2", "e5m2x2"};
static_assert(std::size(kTypeNames) == size_t(Type::e5m2x2));

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
    parts.push_back(text.substr(start, text.find(separator, start) - start));
  }
  return parts;
}

}  // namespace

Mnemonic::Mnemonic(std::string_view text, unsigned destinations, unsigned sources)
    : name(text.substr(0, text.find_first_of(". "))), destinations(destinations), sources(sources) {
  const size_t space = text.find(' ');
  if (space != text.npos) selectors_ = split(text.substr(space + 1), ',');
  const std::vector<std::string_view> parts = split(text.substr(0, space), '.');
  for (size_t i = 1; i < parts.size(); i++) {
    const auto* type = std::find(std::begin(kTypeNames), std::end(kTypeNames), parts[i]);
    if (type == std::end(kTypeNames)) {
      modifiers_.push_back(parts[i]);
    } else {
      types_.push_back(static_cast<Type>(type - kTypeNames + 1));
    }
  }
}

Type Mnemonic::takeType() {
  const Type next = type();
  if (!types_.empty()) types_.erase(types_.begin());
  return next;
}

bool Mnemonic::take(std::string_view modifier) {
  const auto found = std::find(modifiers_.begin(), modifiers_.end(), modifier);
  if (found == modifiers_.end()) return false;
  modifiers_.erase(found);
  return true;
}

std::optional<unsigned> Mnemonic::takeOneOf(std::initializer_list<std::string_view> modifiers) {
  for (unsigned index = 0; index < modifiers.size(); index++) {
    if (take(modifiers.begin()[index])) return index;
  }
  return std::nullopt;
}

std::optional<Rounding> Mnemonic::takeRounding() {
  if (const auto index = takeOneOf({"rn", "rz", "rm", "rp"})) return static_cast<Rounding>(*index);
  return std::nullopt;
}

std::vector<std::string_view> Mnemonic::takeSelectors() {
  selectors_.resize(std::max<size_t>(selectors_.size(), destinations + sources));
  return std::exchange(selectors_, {});
}

}  // namespace warpkit::emulator::alu
