#include "emulator/driver/table.h"

#include <new>

#include "emulator/driver/entries.h"

namespace warpkit::emulator::driver {
namespace {

template <auto entry, class... Arguments>
CUresult guarded(Arguments... arguments) {
  try {
    return entry(arguments...);
  } catch (...) {
    return resultOfCurrentException();
  }
}

}  // namespace

CUresult resultOfCurrentException() noexcept {
  try {
    throw;
  } catch (const Refusal& refusal) {
    return refusal.result;
  } catch (const std::bad_alloc&) {
    return CUDA_ERROR_OUT_OF_MEMORY;
  } catch (...) {
    return CUDA_ERROR_UNKNOWN;
  }
}

const DriverTable& table() {
#define WARPKIT_ENTRY(name, symbol, parameters) guarded<entries::name>,
  static constexpr DriverTable instance{WARPKIT_DRIVER_FUNCTIONS(WARPKIT_ENTRY)};
#undef WARPKIT_ENTRY
  return instance;
}

}  // namespace warpkit::emulator::driver
