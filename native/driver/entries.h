// The entries of the driver table by number, for messages and for tests that go through them all.
#pragma once

#include <array>

#include "driver/table.h"

namespace warpkit {

#define WARPKIT_ENTRY(name, symbol, parameters) #name,
inline constexpr std::array kEntryNames{WARPKIT_DRIVER_FUNCTIONS(WARPKIT_ENTRY)};
#undef WARPKIT_ENTRY

// The position of a member of DriverTable in kEntryNames.
template <auto Entry>
size_t entryIndex() {
  static constexpr DriverTable table{};
  const auto* member = reinterpret_cast<const char*>(&(table.*Entry));
  return (member - reinterpret_cast<const char*>(&table)) / sizeof(table.*Entry);
}

}  // namespace warpkit
