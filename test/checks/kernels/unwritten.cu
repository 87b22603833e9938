// Reads of memory that nothing wrote, and copies of padding that are no such thing.
#include "case.cuh"

// block=64 finds=uninitialized
CASE(last_item_never_written) {
  __shared__ unsigned s[64];
  if (t < 63) s[t] = in[t];
  __syncthreads();
  out[t] = s[63 - t];  // here
}

// block=64 shared=256 finds=uninitialized
CASE(last_dynamic_item_never_written) {
  extern __shared__ unsigned words[];
  if (t < 63) words[t] = in[t];
  __syncthreads();
  out[t] = words[63 - t];  // here
}

// block=64 finds=uninitialized
CASE(odd_bytes_never_written) {
  __shared__ unsigned char bytes[64];
  if (t % 2 == 0) bytes[t] = in[t];
  __syncthreads();
  out[t] = bytes[63 - t];  // here
}

// block=32 finds=uninitialized
CASE(one_byte_of_a_sum_never_written) {
  __shared__ unsigned s[32];
  for (int i = 0; i < 3; i++) reinterpret_cast<unsigned char*>(s + t)[i] = in[t + i];
  __syncthreads();
  out[t] = s[31 - t] * 3;  // here
}

// block=32 finds=uninitialized
CASE(one_component_never_written) {
  __shared__ uint4 quads[32];
  quads[t].x = quads[t].y = quads[t].z = in[t];
  __syncthreads();
  reinterpret_cast<uint4*>(out)[t] = quads[31 - t];  // here
}

// block=32 finds=uninitialized
CASE(accumulator_never_cleared) {
  __shared__ unsigned s[32];
  s[t] += in[t];  // here
  __syncthreads();
  out[t] = s[31 - t];
}

// block=64 finds=uninitialized
CASE(bins_never_cleared) {
  __shared__ unsigned bins[8];
  atomicAdd(&bins[t % 8], in[t]);  // here
  __syncthreads();
  out[t] = bins[t % 8];
}

// grid=8 block=32 finds=uninitialized
CASE(written_only_by_the_first_block) {
  __shared__ unsigned s[32];
  if (blockIdx.x == 0) s[t] = in[t];
  __syncthreads();
  out[gid] = s[31 - t];  // here
}

// block=1 finds=uninitialized
CASE(heap_never_written) {
  unsigned* own = static_cast<unsigned*>(malloc(64));
  own[in[0] % 8] = 1;
  out[0] = own[8 + in[1] % 8];  // here
  free(own);
}

// block=32
CASE(set_by_an_exchange) {
  __shared__ unsigned s[32];
  atomicExch(&s[t], in[t]);
  __syncthreads();
  out[t] = s[31 - t];
}

struct Holes {
  char tag;
  double value;
  short count;
};

struct Wide {
  float3 position;
  float4 colour;
};

struct Long {
  char tag;
  long long values[40];
  int count;
};

struct alignas(32) Aligned {
  int value;
};

struct Fields {
  unsigned low : 3, high : 9;
};

// block=32 finds=uninitialized
CASE(member_never_written) {
  __shared__ Holes holes[32];
  holes[t].tag = t, holes[t].value = in[t];
  __syncthreads();
  const Holes copy = holes[31 - t];  // here
  out[t] = copy.tag + copy.value + copy.count;
}

// block=32 finds=uninitialized
CASE(whole_struct_never_written) {
  __shared__ Holes holes[32];
  if (t < 31) holes[t].tag = t, holes[t].value = in[t], holes[t].count = 1;
  __syncthreads();
  reinterpret_cast<Holes*>(out)[t] = holes[31 - t];  // here
}

// block=32
CASE(padding_copied) {
  __shared__ Holes holes[32], copies[32];
  holes[t].tag = t, holes[t].value = in[t], holes[t].count = 1;
  __syncthreads();
  copies[t] = holes[31 - t];
  __syncthreads();
  reinterpret_cast<Holes*>(out)[t] = copies[t ^ 1];
}

// block=32
CASE(padding_copied_around_a_change) {
  __shared__ Holes holes[32];
  holes[t].tag = t, holes[t].value = in[t], holes[t].count = 1;
  __syncthreads();
  Holes copy = holes[31 - t];
  copy.tag += 1, copy.count = copy.count * 3 + copy.value;
  reinterpret_cast<Holes*>(out)[t] = copy;
}

// block=32
CASE(padding_chosen_and_swapped) {
  __shared__ Holes holes[64];
  for (unsigned i = t; i < 64; i += 32)
    holes[i].tag = i, holes[i].value = in[i], holes[i].count = i;
  __syncthreads();
  const Holes a = holes[t], b = holes[63 - t];
  if (a.tag + a.count > b.value) holes[t] = b, holes[63 - t] = a;
  __syncthreads();
  reinterpret_cast<Holes*>(out)[t] = a.value < b.value ? a : holes[2 * t];
}

// block=32
CASE(padding_of_a_whole_word) {
  __shared__ Wide wide[32];
  wide[t].position = {1, 2, float(t)}, wide[t].colour = {1, 2, 3, float(t)};
  __syncthreads();
  for (unsigned i = t; i < 32 * 8; i += 32) out[i] = reinterpret_cast<unsigned*>(wide)[i];
}

// block=32 shared=1024
CASE(padding_in_dynamic_memory) {
  extern __shared__ float floats[];
  Wide* wide = reinterpret_cast<Wide*>(floats);
  wide[t].position = {1, 2, float(t)}, wide[t].colour = {1, 2, 3, float(t)};
  __syncthreads();
  Wide copy = wide[31 - t];
  copy.position.x *= 2;
  reinterpret_cast<Wide*>(out)[t] = copy;
}

// block=4
CASE(padding_of_a_long_struct) {
  __shared__ Long longs[4];
  longs[t].tag = t, longs[t].count = 1;
  for (int i = 0; i < 40; i++) longs[t].values[i] = in[i];
  __syncthreads();
  reinterpret_cast<Long*>(out)[t] = longs[3 - t];
}

// block=32
CASE(padding_for_alignment) {
  __shared__ Aligned aligned[32];
  aligned[t].value = in[t];
  __syncthreads();
  reinterpret_cast<Aligned*>(out)[t] = aligned[31 - t];
}

__device__ __noinline__ double weigh(Holes holes) { return holes.tag * holes.value + holes.count; }

// block=32
CASE(padding_passed_by_value) {
  __shared__ Holes holes[32];
  holes[t].tag = t, holes[t].value = in[t], holes[t].count = 1;
  __syncthreads();
  out[t] = weigh(holes[31 - t]);
}

// block=32
CASE(padding_shuffled) {
  __shared__ Holes holes[32];
  holes[t].tag = t, holes[t].value = in[t], holes[t].count = 1;
  __syncthreads();
  unsigned words[6];
  memcpy(words, &holes[31 - t], sizeof words);
  for (int i = 0; i < 6; i++) out[6 * t + i] = __shfl_xor_sync(~0u, words[i], 1);
}

// block=32
CASE(bit_fields_set_one_by_one) {
  __shared__ Fields fields[32];
  fields[t].low = in[t];
  __syncthreads();
  fields[31 - t].high = in[t];
  __syncthreads();
  out[t] = fields[t ^ 1].low + fields[t ^ 1].high;
}

// block=64
CASE(read_only_if_written) {
  __shared__ unsigned sums[4];
  const unsigned warps = blockDim.x / 32;
  if (lane == 0) sums[t / 32] = in[t];
  __syncthreads();
  unsigned sum = sums[0];
  for (unsigned warp = 1; warp < 4; warp++) sum += warp < warps ? sums[warp] : 0;
  out[t] = sum;
}

// block=64
CASE(vector_read_only_where_written) {
  __shared__ alignas(16) unsigned sums[4];
  const unsigned warps = blockDim.x / 32;
  if (lane == 0) sums[t / 32] = in[t];
  __syncthreads();
  unsigned sum = 0;
  for (unsigned warp = 0; warp < 4; warp++) sum += warp < warps ? sums[warp] : 0;
  out[t] = sum;
}

// block=64 finds=uninitialized
CASE(read_for_one_warp_too_many) {
  __shared__ unsigned sums[4];
  const unsigned warps = blockDim.x / 32;
  if (lane == 0) sums[t / 32] = in[t];
  __syncthreads();
  unsigned sum = 0;
  for (unsigned warp = 0; warp < 4; warp++) sum += warp <= warps ? sums[warp] : 0;  // here
  out[t] = sum;
}
