// Arithmetic for vectors: float2, int3, double4 and the rest, and any struct of your own whose only
// fields are x and y, x to z, or x to w, all of one number type. An operator you define yourself
// for such a type wins over the one here.
#pragma once

#include <warpkit/operators.cuh>

namespace wk {
namespace detail {

template <class V, class = int>
constexpr bool has_y = false;
template <class V>
constexpr bool has_y<V, enable_if<same<decltype(V::x), decltype(V::y)>>> = true;

template <class V, class = int>
constexpr bool has_z = false;
template <class V>
constexpr bool has_z<V, enable_if<same<decltype(V::x), decltype(V::z)>>> = has_y<V>;

template <class V, class = int>
constexpr bool has_w = false;
template <class V>
constexpr bool has_w<V, enable_if<same<decltype(V::x), decltype(V::w)>>> = has_z<V>;

// Stands for a field of any type, to count a struct's fields by initialising it.
struct AnyField {
  template <class T>
  __device__ operator T() const;
};

template <class Void, class V, class... Fields>
constexpr bool takes = false;
template <class V, class... Fields>
constexpr bool takes<decltype(void(V{Fields{}...})), V, Fields...> = true;

template <class V>
__host__ __device__ constexpr bool is_vector() {
  using F = AnyField;
  if constexpr (!has_y<V>) {
    return false;
  } else if constexpr (!is_integer<decltype(V::x)> && !one_of<decltype(V::x), float, double>) {
    return false;
  } else if constexpr (has_w<V>) {
    return !takes<void, V, F, F, F, F, F>;
  } else if constexpr (has_z<V>) {
    return !takes<void, V, F, F, F, F>;
  } else {
    return !takes<void, V, F, F, F>;
  }
}

// V, if it is a vector.
template <class V>
using vector = enable_if<is_vector<V>(), V>;

// The type of its components, if V is a vector.
template <class V>
using component = enable_if<is_vector<V>(), decltype(V::x)>;

// Applies f to the x of each vector, then to each y, and so on.
template <class F, class V, class... Rest>
WK_DEVICE V each(F f, V v, const Rest&... rest) {
  v.x = f(v.x, rest.x...);
  v.y = f(v.y, rest.y...);
  if constexpr (has_z<V>) v.z = f(v.z, rest.z...);
  if constexpr (has_w<V>) v.w = f(v.w, rest.w...);
  return v;
}

template <class V, class Op>
WK_DEVICE component<V> fold(const V& v, Op op) {
  component<V> total = op(v.x, v.y);
  if constexpr (has_z<V>) total = op(total, v.z);
  if constexpr (has_w<V>) total = op(total, v.w);
  return total;
}

}  // namespace detail

// The vector with `value` in every component: wk::splat<Vec3>(1).
template <class V>
WK_DEVICE V splat(detail::component<V> value) {
  return detail::each([=](decltype(V::x)) { return value; }, V{});
}

}  // namespace wk

// The operators are global, like the types they serve, so that templates find them by argument.
#define WK_VECTOR_OPERATOR(op)                                                                \
  template <class V>                                                                          \
  WK_DEVICE wk::detail::vector<V> operator op(const V& a, const V& b) {                       \
    return wk::detail::each([](decltype(V::x) x, decltype(V::x) y) { return x op y; }, a, b); \
  }                                                                                           \
  template <class V>                                                                          \
  WK_DEVICE V operator op(const V& a, wk::detail::component<V> b) {                           \
    return wk::detail::each([=](decltype(V::x) x) { return x op b; }, a);                     \
  }                                                                                           \
  template <class V>                                                                          \
  WK_DEVICE V operator op(wk::detail::component<V> a, const V& b) {                           \
    return wk::detail::each([=](decltype(V::x) y) { return a op y; }, b);                     \
  }                                                                                           \
  template <class V>                                                                          \
  WK_DEVICE wk::detail::vector<V>& operator op##=(V& a, const V& b) {                         \
    return a = a op b;                                                                        \
  }                                                                                           \
  template <class V>                                                                          \
  WK_DEVICE V& operator op##=(V& a, wk::detail::component<V> b) {                             \
    return a = a op b;                                                                        \
  }

WK_VECTOR_OPERATOR(+)
WK_VECTOR_OPERATOR(-)
WK_VECTOR_OPERATOR(*)
WK_VECTOR_OPERATOR(/)
#undef WK_VECTOR_OPERATOR

template <class V>
WK_DEVICE wk::detail::vector<V> operator-(const V& v) {
  return wk::detail::each([](decltype(V::x) x) { return -x; }, v);
}

template <class V, class = wk::detail::vector<V>>
WK_DEVICE bool operator==(const V& a, const V& b) {
  const V equal = wk::detail::each([](decltype(V::x) x, decltype(V::x) y) { return x == y; }, a, b);
  return wk::detail::fold(equal, wk::Min{}) != 0;
}

template <class V, class = wk::detail::vector<V>>
WK_DEVICE bool operator!=(const V& a, const V& b) {
  return !(a == b);
}

namespace wk {

template <class V>
WK_DEVICE detail::component<V> dot(const V& a, const V& b) {
  return detail::fold(a * b, Sum{});
}

template <class V, detail::enable_if<detail::has_z<V> && !detail::has_w<V>> = 0>
WK_DEVICE detail::vector<V> cross(const V& a, const V& b) {
  V c = a;
  c.x = a.y * b.z - a.z * b.y;
  c.y = a.z * b.x - a.x * b.z;
  c.z = a.x * b.y - a.y * b.x;
  return c;
}

template <class V>
WK_DEVICE detail::component<V> length_squared(const V& v) {
  return wk::dot(v, v);
}

template <class V, detail::enable_if<!detail::is_integer<detail::component<V>>> = 0>
WK_DEVICE detail::component<V> length(const V& v) {
  return sqrt(wk::dot(v, v));
}

template <class V, detail::enable_if<!detail::is_integer<detail::component<V>>> = 0>
WK_DEVICE V normalize(const V& v) {
  return v * rsqrt(wk::dot(v, v));
}

// `v` mirrored in the plane whose unit normal is `normal`.
template <class V>
WK_DEVICE detail::vector<V> reflect(const V& v, const V& normal) {
  return v - normal * (2 * wk::dot(v, normal));
}

template <class V>
WK_DEVICE V lerp(const V& a, const V& b, detail::component<V> t) {
  return a + (b - a) * t;
}

// min, max, clamp and abs work on each component.
template <class V>
WK_DEVICE detail::vector<V> min(const V& a, const V& b) {
  return detail::each(Min{}, a, b);
}

template <class V>
WK_DEVICE detail::vector<V> max(const V& a, const V& b) {
  return detail::each(Max{}, a, b);
}

template <class V>
WK_DEVICE V clamp(const V& v, detail::component<V> low, detail::component<V> high) {
  return wk::min(wk::max(v, splat<V>(low)), splat<V>(high));
}

template <class V>
WK_DEVICE detail::vector<V> abs(const V& v) {
  return detail::each([](decltype(V::x) x) { return x > 0 ? x : 0 - x; }, v);
}

template <class V>
WK_DEVICE detail::component<V> min_component(const V& v) {
  return detail::fold(v, Min{});
}

template <class V>
WK_DEVICE detail::component<V> max_component(const V& v) {
  return detail::fold(v, Max{});
}

}  // namespace wk
