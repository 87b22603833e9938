// Counter-based random numbers: Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011). There is no
// state to store: the same seed, stream and position give the same numbers in any launch shape.
#pragma once

#include <warpkit/base.cuh>

namespace wk {

// 128 random bits for each counter.
WK_DEVICE uint4 philox(uint4 counter, uint2 key) {
#pragma unroll
  for (int round = 0; round < 10; round++) {
    const unsigned long long a = 0xD2511F53ull * counter.x;
    const unsigned long long b = 0xCD9E8D57ull * counter.z;
    counter = {static_cast<unsigned>(b >> 32) ^ counter.y ^ key.x, static_cast<unsigned>(b),
               static_cast<unsigned>(a >> 32) ^ counter.w ^ key.y, static_cast<unsigned>(a)};
    key.x += 0x9E3779B9u;
    key.y += 0xBB67AE85u;
  }
  return counter;
}

// One of the 2^64 independent streams of a seed. Give each thread, or each piece of work, its own.
class Philox {
 public:
  // `position` skips that many groups of four 32-bit numbers, at no cost.
  WK_DEVICE Philox(unsigned long long seed, unsigned long long stream,
                   unsigned long long position = 0)
      : seed_(seed), stream_(stream), position_(position) {}

  // The next whole group. It leaves what `next` has not yet used of an earlier one.
  WK_DEVICE uint4 next4() {
    const uint2 low = halves(position_++);
    const uint2 high = halves(stream_);
    return philox({low.x, low.y, high.x, high.y}, halves(seed_));
  }

  WK_DEVICE unsigned next() {
    if (left_ == 0) {
      group_ = next4();
      left_ = 4;
    }
    // Shifting, where indexing would put the group in local memory.
    const unsigned bits = group_.x;
    group_ = {group_.y, group_.z, group_.w, 0};
    left_--;
    return bits;
  }

  // In [0, 1).
  WK_DEVICE float uniform() { return (next() >> 8) * 0x1p-24f; }

  // In [0, 1), with all 53 bits.
  WK_DEVICE double uniform_double() {
    const unsigned long long high = next();
    return ((high << 32 | next()) >> 11) * 0x1p-53;
  }

  // In [0, bound), each equally likely.
  WK_DEVICE unsigned below(unsigned bound) {
    for (;;) {
      const unsigned long long scaled = static_cast<unsigned long long>(next()) * bound;
      const unsigned fraction = static_cast<unsigned>(scaled);
      // 2^32 mod bound of the draws would favour some results. Only they are drawn again.
      if (fraction >= bound || fraction >= (0u - bound) % bound) return scaled >> 32;
    }
  }

  // Mean 0 and variance 1, by the Box-Muller transform.
  WK_DEVICE float normal() {
    const float radius = sqrtf(-2.0f * logf(1.0f - uniform()));
    return radius * cospif(2.0f * uniform());
  }

 private:
  static WK_DEVICE uint2 halves(unsigned long long value) {
    return {static_cast<unsigned>(value), static_cast<unsigned>(value >> 32)};
  }

  unsigned long long seed_;
  unsigned long long stream_;
  unsigned long long position_;
  uint4 group_ = {};
  unsigned left_ = 0;
};

}  // namespace wk
