#include "driver/intercept.h"

#include <atomic>

#include "driver/entries.h"

namespace warpkit::intercept {
namespace {

struct Plan {
  std::atomic<int64_t> skip, times, succeeded, injected;
  std::atomic<CUresult> result;
};

std::atomic<const DriverTable*> target;
Plan plans[kEntryNames.size()];

template <auto Entry, class... Parameters>
CUresult forward(Parameters... arguments) {
  Plan& plan = plans[entryIndex<Entry>()];
  if (plan.skip-- <= 0 && plan.times-- > 0) {
    plan.injected++;
    return plan.result;
  }
  const CUresult result = (target.load()->*Entry)(arguments...);
  if (result == CUDA_SUCCESS) plan.succeeded++;
  return result;
}

}  // namespace

const DriverTable& tableOver(const DriverTable& inner) {
#define WARPKIT_ENTRY(name, symbol, parameters) forward<&DriverTable::name>,
  static constexpr DriverTable table{WARPKIT_DRIVER_FUNCTIONS(WARPKIT_ENTRY)};
#undef WARPKIT_ENTRY
  target = &inner;
  return table;
}

void fail(size_t entry, CUresult result, int64_t skip, int64_t times) {
  Plan& plan = plans[entry];
  plan.times = 0;
  plan.result = result;
  plan.skip = skip;
  plan.times = times;
}

Tally tally(size_t entry) { return {plans[entry].succeeded, plans[entry].injected}; }

}  // namespace warpkit::intercept
