// A driver table that forwards to another and fails on request, so that tests reach every error
// path. Function pointers carry no state, so a process has one such table.
#pragma once

#include <cstdint>

#include "driver/table.h"

namespace warpkit::intercept {

const DriverTable& tableOver(const DriverTable& inner);

// After `skip` more calls of the entry, the next `times` calls return `result` and do nothing.
void fail(size_t entry, CUresult result, int64_t skip, int64_t times);

struct Tally {
  int64_t succeeded;
  int64_t injected;
};

Tally tally(size_t entry);

}  // namespace warpkit::intercept
