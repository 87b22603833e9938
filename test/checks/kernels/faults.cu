// What stops a kernel.
#include <assert.h>

#include "case.cuh"

// block=64 finds=out-of-bounds
CASE(past_a_buffer) {
  out[t] = in[4096 - 63 + t];  // here
}

// block=64 finds=out-of-bounds
CASE(before_a_buffer) {
  out[int(t) - 1] = in[t];  // here
}

// block=32 finds=out-of-bounds
CASE(far_into_another_shared_array) {
  __shared__ unsigned first[32], second[256];
  first[t] = in[t];
  for (unsigned i = t; i < 256; i += 32) second[i] = in[i];
  __syncthreads();
  out[t] = first[100 + t] + second[255 - t];  // here
}

// block=64 shared=64 finds=out-of-bounds
CASE(items_in_place_of_bytes) {
  extern __shared__ unsigned words[];
  words[t] = in[t];  // here
}

// block=1 finds=out-of-bounds
CASE(null_pointer) {
  out[2] = (*reinterpret_cast<unsigned**>(out))[3];  // here
}

// block=1 finds=out-of-bounds
CASE(wild_pointer) {
  out[0] = **reinterpret_cast<unsigned* const*>(in);  // here
}

// block=32 finds=misaligned
CASE(misaligned_vector) {
  reinterpret_cast<uint4*>(out)[t] = reinterpret_cast<const uint4*>(in + 1 + in[0] % 2)[t];  // here
}

// block=1 finds=use-after-free
CASE(heap_read_after_free) {
  unsigned* volatile own = static_cast<unsigned*>(malloc(64));
  own[in[0] % 16] = 1;
  free(own);
  out[0] = own[0];  // here
}

// block=1 finds=use-after-free
CASE(freed_twice) {
  void* volatile own = malloc(64);
  free(own);
  free(own);  // here
}

// grid=3 block=64 finds=assert
CASE(failed_assert) {
  assert(gid != 130);  // here
}

// block=32 finds=assert
CASE(trap) {
  if (t == 3) __trap();  // here
}

__device__ __noinline__ unsigned descend(const unsigned* in, unsigned depth) {
  return in[depth % 4096] == 0 ? 0 : descend(in, depth + 1) * 3 + in[depth % 7];  // there
}

// block=1 finds=out-of-bounds
CASE(endless_recursion) { out[0] = descend(in, 0); }
