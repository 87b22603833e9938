// One pass of a radix sort, which reads and writes each key once ("onesweep"). A block orders its
// tile by the pass's digit in shared memory, looks back for how many keys with each digit come
// before its own, and writes them out in runs. If WK_PAYLOAD is a type, one of those travels with
// each key.
//
// The costly step is to rank each key among its warp's keys with the same digit. One shared atomic
// does that, provided that lanes which meet at a counter are served in lane order. CUDA does not
// promise so. A block therefore ranks that way first, checks the order as it writes, and if it is
// wrong does the tile again by ballots, which depend on nothing. The second attempt publishes the
// same counts and writes to the same places.
#pragma once

#include <algorithms/look-back.cuh>
#include <algorithms/radix.cuh>
#include <algorithms/staging.cuh>

namespace wk::algorithms {

using Key = Radix<Item>::Type;
constexpr bool kPairs = !detail::same<WK_PAYLOAD, void>;
using Payload = choose<kPairs, WK_PAYLOAD, unsigned char>;

// The first threads of a block each see to some of the digits.
constexpr unsigned kOwners = kThreads < kDigits ? kThreads : kDigits;
constexpr unsigned kOwnDigits = kDigits / kOwners;

// A tile's state is a word for each digit: its progress above a count. A launch takes no more keys
// than such a count can hold.
constexpr unsigned kCountBits = 30;
constexpr unsigned kCountMask = (1u << kCountBits) - 1;

// lib/algorithms/shapes.ts gives a launch this much shared memory, and then the payloads' stages.
struct SortMemory {
  u64 offsets[kDigits];  // From a key's place in the tile to its place in the output.
  unsigned counters[kWarps][kDigits];
  unsigned owner_totals[kWarpSize];
  Key keys[kTile];
  unsigned short origins[kTile];  // Only for pairs: where in the tile each key was.
};

struct Pass {
  const Item* keys;
  const Payload* payloads;
  Item* keys_out;  // Null if only the payloads are wanted.
  Payload* payloads_out;
  unsigned count;  // Of this block's tile, to which `keys` and `payloads` point.
  unsigned index;
  const u64* starts;
  u64* next_starts;
  unsigned* states;
};

// Each lane takes the next place from its digit's counter, in whatever order they are served.
WK_DEVICE unsigned claim_at_once(unsigned* counters, unsigned digit) {
#ifdef WK_SCRAMBLE  // For tests: a device that serves the odd lanes first.
  const unsigned early = lane() % 2 ? atomicAdd(counters + digit, 1) : 0;
  __syncwarp();
  return lane() % 2 ? early : atomicAdd(counters + digit, 1);
#else
  return atomicAdd(counters + digit, 1);
#endif
}

// The same for the lanes that are `present`, in lane order.
WK_DEVICE unsigned claim_in_order(unsigned* counters, unsigned digit, bool present) {
  unsigned peers = __ballot_sync(kAllLanes, present);
#pragma unroll
  for (unsigned bit = 1; bit < kDigits; bit *= 2) {
    const unsigned set = __ballot_sync(kAllLanes, digit & bit);
    peers &= digit & bit ? set : ~set;
  }
  const unsigned below = __popc(peers & ((1u << lane()) - 1));
  const unsigned first = present && below == 0 ? atomicAdd(counters + digit, __popc(peers)) : 0;
  const unsigned place = __shfl_sync(kAllLanes, first, __ffs(peers) - 1) + below;
  __syncwarp();
  return place;
}

// How many keys with this digit the earlier tiles have. It reads several states at a time: one by
// one, the tiles that are still looking back would pile up faster than it passed them.
WK_DEVICE unsigned count_before(const unsigned* states, unsigned digit) {
  constexpr int kWindow = 4;
  unsigned before = 0;
  for (int tile = int(blockIdx.x) - 1;;) {
    unsigned words[kWindow];
#pragma unroll
    for (int i = 0; i < kWindow; i++) {
      words[i] = tile >= i ? load_relaxed(states + (tile - i) * kDigits + digit)
                           : kWholePrefix << kCountBits;
    }
#pragma unroll
    for (int i = 0; i < kWindow; i++) {
      if (words[i] >> kCountBits == kNothing) break;
      before += words[i] & kCountMask;
      if (words[i] >> kCountBits == kWholePrefix) return before;
      tile--;
    }
  }
}

// What a thread knows of its own digits.
struct OwnDigits {
  unsigned counts[kOwnDigits];
  unsigned firsts[kOwnDigits];  // Where their keys start in the ordered tile.

  static WK_DEVICE unsigned digit(unsigned i) { return threadIdx.x * kOwnDigits + i; }

  WK_DEVICE void publish(const Pass& pass, unsigned i, Progress progress, unsigned count) const {
    store_relaxed(pass.states + blockIdx.x * kDigits + digit(i), progress << kCountBits | count);
  }

  // Turns each warp's count of each digit into the place of its first such key.
  WK_DEVICE void place_warps(const Pass& pass, SortMemory& memory) {
    unsigned total = 0, through = 0;
    if (threadIdx.x < kOwners) {
#pragma unroll
      for (unsigned i = 0; i < kOwnDigits; i++) {
        counts[i] = 0;
#pragma unroll
        for (unsigned w = 0; w < kWarps; w++) counts[i] += memory.counters[w][digit(i)];
        publish(pass, i, kOwnTotal, counts[i]);
        total += counts[i];
      }
      through = detail::scan_lanes(total, kWarpSize, Sum{});
      if (lane() == kWarpSize - 1) memory.owner_totals[warp()] = through;
    }
    __syncthreads();
    if (threadIdx.x >= kOwners) return;
    unsigned place = through - total;
#pragma unroll
    for (unsigned w = 0; w + 1 < kOwners / kWarpSize; w++) {
      if (w < warp()) place += memory.owner_totals[w];
    }
#pragma unroll
    for (unsigned i = 0; i < kOwnDigits; i++) {
      firsts[i] = place;
#pragma unroll
      for (unsigned w = 0; w < kWarps; w++) {
        const unsigned count = memory.counters[w][digit(i)];
        memory.counters[w][digit(i)] = place;
        place += count;
      }
    }
  }

  WK_DEVICE void find_offsets(const Pass& pass, SortMemory& memory) const {
    if (threadIdx.x >= kOwners) return;
#pragma unroll
    for (unsigned i = 0; i < kOwnDigits; i++) {
      const u64 start = pass.starts[digit(i)];
      const unsigned before = count_before(pass.states, digit(i));
      publish(pass, i, kWholePrefix, before + counts[i]);
      memory.offsets[digit(i)] = start + before - firsts[i];
      if (blockIdx.x + 1 == gridDim.x) pass.next_starts[digit(i)] = start + before + counts[i];
    }
  }
};

// Orders the tile in shared memory. A `Hopeful` tile is full, and ranked by atomics.
template <bool Hopeful>
WK_DEVICE void order_tile(const Pass& pass, SortMemory& memory) {
  const unsigned first = warp() * kRun + lane();
  const auto present = [&](unsigned i) { return Hopeful || first + i * kWarpSize < pass.count; };
  Key keys[kItems];
#pragma unroll
  for (unsigned i = 0; i < kItems; i++) {
    keys[i] = present(i) ? Radix<Item>::encode(pass.keys[first + i * kWarpSize]) : 0;
  }
  unsigned* const counters = memory.counters[warp()];
#pragma unroll
  for (unsigned digit = 0; digit < kDigits; digit += kWarpSize) counters[digit + lane()] = 0;
  __syncwarp();
#pragma unroll
  for (unsigned i = 0; i < kItems; i++) {
    if (present(i)) atomicAdd(counters + digit_of(keys[i], pass.index), 1);
  }
  __syncthreads();
  OwnDigits own;
  own.place_warps(pass, memory);
  __syncthreads();

#pragma unroll
  for (unsigned i = 0; i < kItems; i++) {
    if (!Hopeful && warp() * kRun + i * kWarpSize >= pass.count) break;
    const unsigned digit = digit_of(keys[i], pass.index);
    const unsigned place =
        Hopeful ? claim_at_once(counters, digit) : claim_in_order(counters, digit, present(i));
    if (!present(i)) continue;
    memory.keys[place] = keys[i];
    if (kPairs) memory.origins[place] = first + i * kWarpSize;
  }
  // As late as possible, so that the tiles before this one have had time to publish.
  own.find_offsets(pass, memory);
  if (kPairs) await_fetch();
  __syncthreads();
}

// Whether the key at `place` may follow the one before it. Equal keys with no payload cannot be
// told apart, so those need only be in order by the digits that the passes so far have sorted.
WK_DEVICE bool follows(const Pass& pass, const SortMemory& memory, unsigned place) {
  const Key earlier = memory.keys[place - 1], key = memory.keys[place];
  if (kPairs) {
    return digit_of(earlier, pass.index) != digit_of(key, pass.index) ||
           memory.origins[place - 1] < memory.origins[place];
  }
  const unsigned unsorted = (sizeof(Key) - 1 - pass.index) * kDigitBits;
  return Key(earlier << unsorted) <= Key(key << unsorted);
}

// Gives whether the tile is done. `payload_at` takes a place in the tile as it was read.
template <bool Hopeful, class PayloadAt>
WK_DEVICE bool sort_tile(const Pass& pass, SortMemory& memory, PayloadAt payload_at) {
  order_tile<Hopeful>(pass, memory);
  bool ordered = true;
#pragma unroll 8
  for (unsigned i = 0; i < kItems; i++) {
    const unsigned place = i * kThreads + threadIdx.x;
    if (!Hopeful && place >= pass.count) break;
    const Key key = memory.keys[place];
    const u64 to = memory.offsets[digit_of(key, pass.index)] + place;
    if (Hopeful && place > 0) ordered &= follows(pass, memory, place);
    if (kPairs) pass.payloads_out[to] = payload_at(memory.origins[place]);
    if (!kPairs || pass.keys_out) pass.keys_out[to] = Radix<Item>::decode(key);
  }
  return !Hopeful || __syncthreads_and(ordered);
}

WK_DEVICE void copy_tile(const Pass& pass, u64 first) {
#pragma unroll 8
  for (unsigned i = threadIdx.x; i < pass.count; i += kThreads) {
    if (pass.keys_out) pass.keys_out[first + i] = pass.keys[i];
    if (kPairs) pass.payloads_out[first + i] = pass.payloads[i];
  }
}

// Sorts the keys from `offset` on, a tile to a block, and leaves in `next_starts` where a launch
// for the keys after them is to start. It also zeroes `next_states`, for the next pass.
__global__ void __launch_bounds__(kThreads, 2)
    sort_pass(const void* keys, const void* payloads, void* keys_out, void* payloads_out,
              u64 offset, u64 length, unsigned index, const unsigned* spreads, const u64* starts,
              u64* next_starts, unsigned* states, unsigned* next_states) {
  const u64 first = offset + u64(blockIdx.x) * kTile;
  const Pass pass{static_cast<const Item*>(keys) + first,
                  static_cast<const Payload*>(payloads) + first,
                  static_cast<Item*>(keys_out),
                  static_cast<Payload*>(payloads_out),
                  count_from(first, length, kTile),
                  index,
                  starts,
                  next_starts,
                  states};
  const unsigned spread = spreads[index];
  for (unsigned i = threadIdx.x; i < kDigits; i += kThreads)
    next_states[blockIdx.x * kDigits + i] = 0;
  if (spread == kSame) return copy_tile(pass, first);

  SortMemory& memory = *reinterpret_cast<SortMemory*>(dynamic_shared);
  unsigned char* const stages = reinterpret_cast<unsigned char*>(memory.origins + kTile);
  if (kPairs) {
    start_fetch(stages, pass.payloads + warp() * kRun, count_from(warp() * kRun, pass.count, kRun));
  }
  const unsigned char* const staged = stages + address_of(pass.payloads) % sizeof(uint4);
  const auto payload_at = [=](unsigned origin) {
    return reinterpret_cast<const Payload*>(staged + origin / kRun * kStageSlack)[origin];
  };
  // Atomics serve the lanes that share a digit one at a time, so ballots are faster when many do.
  if (pass.count == kTile && spread == kEven && sort_tile<true>(pass, memory, payload_at)) return;
  sort_tile<false>(pass, memory, payload_at);
}

}  // namespace wk::algorithms
