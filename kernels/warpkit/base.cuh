// What every warpkit header builds on. None of them includes a standard header: the smallest of
// those costs more compile time than all of these together.
#pragma once

#define WK_DEVICE __device__ __forceinline__

namespace wk {

constexpr unsigned kWarpSize = 32;

// This thread's place in its block, with x varying fastest. Warps are cut from this order.
WK_DEVICE unsigned thread_rank() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
WK_DEVICE unsigned thread_count() { return blockDim.x * blockDim.y * blockDim.z; }
WK_DEVICE unsigned warp_rank() { return thread_rank() / kWarpSize; }
WK_DEVICE unsigned warp_count() { return (thread_count() + kWarpSize - 1) / kWarpSize; }
WK_DEVICE unsigned lane_rank() { return thread_rank() % kWarpSize; }

// The threads in this warp: fewer than 32 in the last warp of an uneven block.
WK_DEVICE unsigned lane_count() { return ::min(thread_count() - warp_rank() * kWarpSize, 32u); }

namespace detail {

template <class A, class B>
constexpr bool same = false;
template <class A>
constexpr bool same<A, A> = true;

template <class T, class... Options>
constexpr bool one_of = (same<T, Options> || ...);

template <bool Condition, class T>
struct EnableIf {};
template <class T>
struct EnableIf<true, T> {
  using type = T;
};
template <bool Condition, class T = int>
using enable_if = typename EnableIf<Condition, T>::type;

template <class T>
struct Plain {
  using type = T;
};
template <class T>
struct Plain<const T> {
  using type = T;
};

// T without const. A parameter of this type is converted to T rather than deciding what T is.
template <class T>
using plain = typename Plain<T>::type;

template <class T>
constexpr bool is_integer = one_of<T, char, signed char, unsigned char, short, unsigned short, int,
                                   unsigned, long, unsigned long, long long, unsigned long long>;

}  // namespace detail
}  // namespace wk
