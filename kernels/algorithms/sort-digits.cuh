// Before a radix sort's passes: where the keys with each digit will start, for every pass at once.
#pragma once

#include <algorithms/radix.cuh>
#include <algorithms/tally.cuh>
#include <algorithms/visit.cuh>

namespace wk::algorithms {

__global__ void __launch_bounds__(kThreads)
    count_digits(const void* input, u64 length, u64* counts, unsigned copies) {
  const Tally tally(sizeof(Item) * kDigits, copies);
  visit(static_cast<const Item*>(input), length, [&](Item item) {
    const auto key = Radix<Item>::encode(item);
#pragma unroll
    for (unsigned pass = 0; pass < sizeof(Item); pass++) {
      tally.add(pass * kDigits + digit_of(key, pass));
    }
  });
  tally.flush(counts);
}

// One warp for each pass turns its counts into starts, and says how its digits are spread.
__global__ void plan_passes(u64* counts, u64 length, unsigned* spreads) {
  constexpr unsigned kPerLane = kDigits / kWarpSize;
  u64* const own = counts + blockIdx.x * kDigits + lane() * kPerLane;
  u64 total = 0, most = 0;
  for (unsigned i = 0; i < kPerLane; i++) {
    total += own[i];
    most = ::max(most, own[i]);
  }
  u64 start = detail::scan_lanes(total, kWarpSize, Sum{}) - total;
  for (unsigned i = 0; i < kPerLane; i++) {
    const u64 count = own[i];
    own[i] = start;
    start += count;
  }
  most = detail::reduce_lanes(most, kWarpSize, Max{});
  if (lane() == 0)
    spreads[blockIdx.x] = most == length ? kSame : most > length / 4 ? kSkewed : kEven;
}

}  // namespace wk::algorithms
