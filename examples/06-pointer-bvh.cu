#include <warpkit/vector.cuh>

constexpr float kMiss = 3e38f;

// Whether the ray enters the node's box before `limit`.
__device__ bool reaches(const Node& node, float3 origin, float3 inverse, float limit) {
  const float3 a = (node.low - origin) * inverse;
  const float3 b = (node.high - origin) * inverse;
  const float enter = fmaxf(wk::max_component(wk::min(a, b)), 0);
  return enter <= fminf(wk::min_component(wk::max(a, b)), limit);
}

__device__ float distance_to(const Sphere& sphere, float3 origin, float3 direction) {
  const float3 offset = sphere.center - origin;
  const float along = wk::dot(offset, direction);
  const float inside =
      sphere.radius * sphere.radius - wk::length_squared(offset - along * direction);
  if (inside < 0) return kMiss;
  const float distance = along - sqrtf(inside);
  return distance > 0 ? distance : kMiss;
}

// Follows the very pointers that JavaScript stored. The root is the first node.
__global__ void cast(const Node* root, const Ray* rays, unsigned count, int* hits) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  const float3 origin = rays[i].origin;
  const float3 direction = wk::normalize(rays[i].direction);
  float nearest = kMiss;
  int hit = -1;

  // The tree is balanced, so 32 levels hold any number of spheres that an int can count.
  const Node* pending[33] = {root};
  for (int depth = 1; depth > 0;) {
    const Node& node = *pending[--depth];
    if (!reaches(node, origin, 1 / direction, nearest)) continue;
    if (node.sphere == nullptr) {
      pending[depth++] = node.right;
      pending[depth++] = node.left;
    } else if (const float d = distance_to(*node.sphere, origin, direction); d < nearest) {
      nearest = d;
      hit = node.sphere->id;
    }
  }
  hits[i] = hit;
}
