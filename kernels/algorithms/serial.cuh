// Reduce and scan for items too large to pass between lanes. Each thread works through a group of
// kItems on its own, and lib/algorithms/serial.ts applies that again to the groups' totals.
#pragma once

#include <algorithms/operator.cuh>

namespace wk::algorithms {

// An empty input has one group, whose total is the identity.
__global__ void __launch_bounds__(kThreads)
    reduce_groups(const void* input, u64 length, void* totals,
                  const __grid_constant__ wk_Values values) {
  const u64 first = grid_rank() * kItems;
  if (first > 0 && first >= length) return;
  Item total = identity_in(values);
#pragma unroll 1
  for (u64 i = first; i < ::min(first + kItems, length); i++) {
    total = Operator{values}(total, static_cast<const Item*>(input)[i]);
  }
  static_cast<Item*>(totals)[grid_rank()] = total;
}

// `prefixes` has what comes before each group. It is null if there is only one.
__global__ void __launch_bounds__(kThreads)
    scan_groups(const void* input, u64 length, const void* prefixes, void* output, bool exclusive,
                const __grid_constant__ wk_Values values) {
  const u64 first = grid_rank() * kItems;
  if (first >= length) return;
  Item* const results = static_cast<Item*>(output);
  Item running = prefixes ? static_cast<const Item*>(prefixes)[grid_rank()] : identity_in(values);
#pragma unroll 1
  for (u64 i = first; i < ::min(first + kItems, length); i++) {
    if (exclusive) results[i] = running;
    running = Operator{values}(running, static_cast<const Item*>(input)[i]);
    if (!exclusive) results[i] = running;
  }
}

}  // namespace wk::algorithms
