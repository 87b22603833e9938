// What C++ and inline PTX do with memory, calls, barriers and warps.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "common.cuh"

struct Mixed {
  signed char tiny;
  short small[3];
  double wide;
  float3 vector;
};

__constant__ short kSteps[] = {-300, 2, 77, -1, 9};
__device__ Mixed kMixed[2] = {{-3, {1, -2, 3}, 0.1, {1, 2, 3}}, {9, {7, 8, -9}, -1e300, {4, 5, 6}}};
__device__ const Mixed* kMixedPointers[] = {&kMixed[1], &kMixed[0]};
__device__ const char* kWords[] = {"warp", "block", "grid"};

__device__ __noinline__ Mixed stirred(Mixed m, unsigned x) {
  m.tiny += x;
  m.small[x % 3] ^= x;
  m.wide = __fma_rn(m.wide, 0.3, x);
  m.vector.y = x;
  return m;
}

// grid 1, block 40, 200 words
__global__ void globalsAndStructs(const unsigned* in, unsigned* out) {
  const unsigned x = in[threadIdx.x];
  const Mixed m = stirred(stirred(*kMixedPointers[x % 2], x), x >> 9);
  Column(out) << kSteps[x % 5] << kWords[x % 3][x % 4] << m.tiny + m.small[0] * m.small[2]
              << __double2loint(m.wide) << __float_as_uint(m.vector.y + m.vector.z);
}

__device__ __noinline__ unsigned bump(unsigned* anywhere, unsigned by) { return *anywhere += by; }

// grid 1, block 40, 160 words
__global__ void genericAddresses(const unsigned* in, unsigned* out) {
  __shared__ unsigned board[40];
  const unsigned t = threadIdx.x, x = in[t];
  unsigned own[3] = {1, 2, 3};
  board[t] = 5;
  unsigned* const places[] = {&own[x % 3], &board[t], &out[120 + t]};
  unsigned* const place = places[x / 3 % 3];
  bump(place, x);
  Column(out) << mix(mix(own[0], own[1]), own[2]) << board[t]
              << __isLocal(place) + 2 * __isShared(place) + 4 * __isGlobal(place);
}

// grid 1, block 32, 224 words
__global__ void accessWidths(const unsigned* in, unsigned* out) {
  __shared__ uint4 board[32];
  const unsigned t = threadIdx.x;
  board[t] = __ldg(reinterpret_cast<const uint4*>(in) + t);
  __syncwarp();
  reinterpret_cast<uchar2*>(board)[8 * t + t % 8] = make_uchar2(t, 200);
  __syncwarp();
  const char4 bytes = reinterpret_cast<const char4*>(board)[127 - 3 * t];
  const short4 shorts = reinterpret_cast<const short4*>(board)[63 - t];
  const longlong2 longs = reinterpret_cast<const longlong2*>(board)[t ^ 5];
  Column(out) << bytes.x * bytes.w + bytes.y << shorts.y * shorts.z
              << unsigned(longs.x >> 40 ^ longs.y)
              << __ldcs(reinterpret_cast<const signed char*>(in) + 5 * t)
              << __ldcg(reinterpret_cast<const unsigned short*>(in) + 3 * t)
              << unsigned(static_cast<long long>(reinterpret_cast<const int*>(in)[t]) >> 20)
              << unsigned(static_cast<long long>(reinterpret_cast<const short*>(in)[t]) >> 10);
}

struct Shape {
  __device__ virtual unsigned measure(unsigned x) const = 0;
};

struct Square : Shape {
  __device__ unsigned measure(unsigned x) const override { return x * x; }
};

struct Nested : Shape {
  const Shape* inner;
  __device__ explicit Nested(const Shape* inner) : inner(inner) {}
  __device__ unsigned measure(unsigned x) const override { return mix(inner->measure(x + 1), x); }
};

__device__ unsigned fibonacci(unsigned n) {
  return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

// grid 1, block 40, 120 words
__global__ void callsAndHeap(const unsigned* in, unsigned* out) {
  const unsigned x = in[threadIdx.x];
  const Square square;
  const Nested once(&square), twice(&once);
  const Shape* const shapes[] = {&square, &once, &twice};
  const unsigned length = x % 7 + 1;
  unsigned* const heap = new unsigned[length];
  memcpy(heap, in + threadIdx.x, length * sizeof x);
  Column(out) << shapes[x % 3]->measure(x) << fibonacci(x % 10) << heap[x / 7 % length];
  delete[] heap;
}

// grid 1, block 32, 448 words
__global__ void shuffles(const unsigned* in, unsigned* out) {
  const unsigned x = in[threadIdx.x];
  Column column(out);
  for (int width = 2; width <= 32; width *= 4) {
    column << __shfl_sync(kFullWarp, x, x, width) << __shfl_up_sync(kFullWarp, x, x % 5, width)
           << __shfl_down_sync(kFullWarp, x, x % 5, width)
           << __shfl_xor_sync(kFullWarp, x, x % 32, width);
  }
  unsigned value, inRange;
  asm volatile("{ .reg .pred p; shfl.sync.up.b32 %0|p, %2, 3, 0x1800, -1; selp.u32 %1, 1, 0, p; }"
               : "=r"(value), "=r"(inRange)
               : "r"(x));
  int same;
  const unsigned all = __match_all_sync(kFullWarp, 0x100000000ull * (x / 0xfff00000), &same);
  column << value + inRange
         << all + 2 * same + __match_any_sync(kFullWarp, 0x100000000ull * (x % 3));
}

// The two sides of a branch meet in one shuffle, and exchange through shared memory.
// grid 1, block 32, 64 words
__global__ void meetingAcrossBranches(const unsigned* in, unsigned* out) {
  __shared__ unsigned board[32];
  const unsigned t = threadIdx.x;
  unsigned x = in[t], seen;
  if (x % 2) {
    x = __shfl_xor_sync(kFullWarp, x * 3, 1);
    board[t] = x;
    __syncwarp();
    seen = board[31 - t];
  } else {
    x = __shfl_xor_sync(kFullWarp, mix(x, 1), 2) + 1;
    board[t] = ~x;
    __syncwarp();
    seen = board[t ^ 7] * 5;
  }
  Column(out) << x << seen;
}

// Two warps produce and two consume, over named barriers.
// grid 1, block 128, 128 words
__global__ void namedBarriers(const unsigned* in, unsigned* out) {
  __shared__ unsigned board[64];
  const unsigned t = threadIdx.x;
  unsigned digest = 0;
  for (unsigned round = 0; round < 3; round++) {
    if (t < 64) {
      board[t] = in[64 * round + t];
      asm volatile("bar.arrive 1, 128;" ::: "memory");
      asm volatile("bar.sync 2, 128;" ::: "memory");
    } else {
      asm volatile("barrier.sync 1, 128;" ::: "memory");
      digest = mix(digest, board[127 - t]);
      asm volatile("barrier.arrive 2, 128;" ::: "memory");
    }
  }
  unsigned count;
  asm volatile("{ .reg .pred p; setp.lt.s32 p, %1, 0; bar.red.popc.u32 %0, %2, 64, !p; }"
               : "=r"(count)
               : "r"(in[t]), "r"(3 + t / 64));
  Column(out) << digest + count;
}

// grid 1, block 32, 224 words
__global__ void asyncCopies(const unsigned* in, unsigned* out) {
  __shared__ alignas(16) unsigned staged[32][8];
  const unsigned t = threadIdx.x;
  const unsigned to = __cvta_generic_to_shared(staged[t]);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(in + 4 * t),
               "r"(t % 5 * 4)
               : "memory");
  asm volatile("cp.async.commit_group;");
  asm volatile("cp.async.ca.shared.global [%0+16], [%1], 8;" ::"r"(to), "l"(in + 2 * t) : "memory");
  asm volatile(
      "{ .reg .pred p; setp.gt.u32 p, %2, 20; cp.async.ca.shared.global [%0+24], [%1], 4, p; }" ::
          "r"(to),
      "l"(in + t), "r"(t)
      : "memory");
  asm volatile("cp.async.commit_group; cp.async.wait_group 1;" ::: "memory");
  Column column(out);
  column << staged[t][0] << staged[t][1] << staged[t][2] << staged[t][3];
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncwarp();
  column << staged[t ^ 1][4] << staged[t ^ 1][5] << staged[t ^ 1][6];
}

// The sums are of small integers, so they are exact in any order.
// grid 3, block 50, 12 words
__global__ void contendedAtomics(const unsigned* in, unsigned* out) {
  __shared__ unsigned long long total;
  const unsigned x = in[globalThread()];
  if (threadIdx.x == 0) total = 0;
  __syncthreads();
  atomicAdd_block(&total, x * 77ull);
  __syncthreads();
  if (threadIdx.x == 0) atomicMax(reinterpret_cast<unsigned long long*>(out), total);
  atomicInc(out + 2, 40);
  atomicDec(out + 3, 40);
  atomicAdd(reinterpret_cast<float4*>(out + 4), make_float4(x % 2, x % 3, x % 5, 1));
  atomicAdd(reinterpret_cast<__half*>(out + 8) + x % 2, __half(int(x % 7)));
  atomicAdd(reinterpret_cast<__half2*>(out + 9), __floats2half2_rn(x % 3, x % 5));
  atomicAdd(reinterpret_cast<__nv_bfloat162*>(out + 10), __floats2bfloat162_rn(x % 2, 1));
  atomicMin_system(reinterpret_cast<int*>(out + 11), int(x));
}

template <class Pair>
__device__ unsigned pairArithmetic(Pair a, Pair b) {
  const Pair results[] = {
      __hfma2(a, b, a),  __hmul2_rn(a, b),      __hsub2_rn(a, b), __hmax2(a, b),
      __hlt2(a, b),      __habs2(__hneg2(a)),   h2floor(a),       __lowhigh2highlow(b),
      __hadd2_sat(a, b), __hfma2_relu(a, b, b), __hcmadd(a, b, a)};
  unsigned digest = __hgeu2_mask(a, b) + __hbne2(a, b);
  for (const Pair& result : results)
    digest = mix(digest, reinterpret_cast<const unsigned&>(result));
  return digest;
}

// grid 1, block 64, 128 words
__global__ void halfIntrinsics(const unsigned* in, unsigned* out) {
  const float a = int(in[threadIdx.x]) * 0x1p-27f, b = int(in[threadIdx.x + 64]) * 0x1p-31f;
  Column(out) << pairArithmetic(__floats2half2_rn(a, b), __floats2half2_rn(b, 0.3f))
              << pairArithmetic(__floats2bfloat162_rn(a, b), __floats2bfloat162_rn(b, 0.3f));
}
