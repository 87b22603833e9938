// Warp shuffles for a value of any plain type, one instruction for each 32 bits of it. The lanes
// in `mask` must all make the call. As with the intrinsics, a lane whose source is out of range
// keeps its own value.
#pragma once

#include <warpkit/base.cuh>

namespace wk {

constexpr unsigned kAllLanes = 0xffffffffu;

namespace detail {

template <class T, class Move>
WK_DEVICE T move_words(T value, Move move) {
  constexpr int kWords = (sizeof(T) + sizeof(unsigned) - 1) / sizeof(unsigned);
  unsigned words[kWords] = {};
  memcpy(words, &value, sizeof(T));
#pragma unroll
  for (int i = 0; i < kWords; i++) words[i] = move(words[i]);
  memcpy(&value, words, sizeof(T));
  return value;
}

}  // namespace detail

template <class T>
WK_DEVICE T shuffle(const T& value, unsigned lane, unsigned mask = kAllLanes) {
  return detail::move_words(value, [=](unsigned word) { return __shfl_sync(mask, word, lane); });
}

template <class T>
WK_DEVICE T shuffle_up(const T& value, unsigned by, unsigned mask = kAllLanes) {
  return detail::move_words(value, [=](unsigned word) { return __shfl_up_sync(mask, word, by); });
}

template <class T>
WK_DEVICE T shuffle_down(const T& value, unsigned by, unsigned mask = kAllLanes) {
  return detail::move_words(value, [=](unsigned word) { return __shfl_down_sync(mask, word, by); });
}

template <class T>
WK_DEVICE T shuffle_xor(const T& value, unsigned bits, unsigned mask = kAllLanes) {
  return detail::move_words(value,
                            [=](unsigned word) { return __shfl_xor_sync(mask, word, bits); });
}

}  // namespace wk
