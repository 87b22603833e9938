__global__ void reconverges(unsigned* out) {
  const unsigned t = threadIdx.x;
  unsigned x = t + 1, steps = 0;
  while (x != 1) {
    steps++;
    if (x % 2 == 0) {
      x /= 2;
      continue;
    }
    if (steps > 40) break;
    x = 3 * x + 1;
  }
  out[t] = steps;
  out[blockDim.x + t] = __activemask();
}

__global__ void diverges(unsigned* out) {
  const unsigned t = threadIdx.x;
  if (t % 4 == 1) out[t] = __activemask();
}

__global__ void coordinates(unsigned* out) {
  const unsigned block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  const unsigned thread = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
  unsigned lane, below;
  asm("mov.u32 %0, %%laneid; mov.u32 %1, %%lanemask_lt;" : "=r"(lane), "=r"(below));
  out[block * blockDim.x * blockDim.y * blockDim.z + thread] = block << 16 | lane << 8 | __popc(below);
}

__global__ void irreducible(unsigned* out) {
  const unsigned t = threadIdx.x;
  unsigned x = t, trips = 0;
  if (t & 1) goto second;
first:
  x = x * 3 + 1;
second:
  x ^= trips;
  if (++trips < t % 7) goto first;
  out[t] = x;
}

__device__ __noinline__ unsigned ackermann(unsigned m, unsigned n) {
  if (m == 0) return n + 1;
  return ackermann(m - 1, n == 0 ? 1 : ackermann(m, n - 1));
}

__device__ unsigned countDown(unsigned n, const unsigned* above);

__device__ __noinline__ unsigned countOdd(unsigned n, const unsigned* above) {
  const unsigned own = *above + 1;
  return countDown(n - 1, &own) + own;
}

__device__ __noinline__ unsigned countDown(unsigned n, const unsigned* above) {
  return n == 0 ? *above : countOdd(n, above);
}

__global__ void recurses(unsigned* out) {
  const unsigned t = threadIdx.x, start = 10;
  out[2 * t] = ackermann(t % 2, t % 4);
  out[2 * t + 1] = countDown(t % 5, &start);
}

struct Mixed {
  char tag;
  double weight;
  short items[5];
};

__device__ __noinline__ Mixed bump(Mixed m, signed char by, long long scale) {
  m.items[m.tag] += by;
  m.weight *= scale;
  return m;
}

__global__ void passesStructs(unsigned* out) {
  const unsigned t = threadIdx.x;
  const Mixed m = bump({char(t % 5), 0.5 * t, {10, 20, 30, 40, 50}}, -3, 4);
  out[t] = m.items[t % 5] * 1000 + unsigned(m.weight);
}

__device__ unsigned twice(unsigned x) { return 2 * x; }
__device__ unsigned squared(unsigned x) { return x * x; }
__device__ unsigned (*table[])(unsigned) = {twice, squared};

struct Shape {
  __device__ virtual unsigned corners() const { return 0; }
};

struct Polygon : Shape {
  unsigned sides;
  __device__ explicit Polygon(unsigned n) : sides(n) {}
  __device__ unsigned corners() const override { return sides; }
};

__device__ __noinline__ unsigned cornersOf(const Shape& shape) { return shape.corners(); }

__global__ void callsThroughPointers(unsigned* out) {
  const unsigned t = threadIdx.x;
  const Shape circle;
  const Polygon polygon(t);
  out[t] = table[t % 2](t) + 10000 * cornersOf(t % 3 ? polygon : circle);
}

__global__ void jumpTable(unsigned* out) {
  asm volatile(R"({
    .reg .u32 choice;
    rem.u32 choice, %1, 3;
    targets: .branchtargets zero, one, two;
    brx.idx choice, targets;
    zero: mov.u32 %0, 100; bra done;
    one: mov.u32 %0, 200; bra done;
    two: mov.u32 %0, 300;
    done:
  })" : "=r"(out[threadIdx.x]) : "r"(threadIdx.x));
}

__device__ __forceinline__ unsigned sumBelow(unsigned n) {
  unsigned total;
  asm("{ .reg .pred more; .reg .u32 i<2>;\n"
      "  mov.u32 i0, 0; mov.u32 i1, 0x0; /* a counter and a sum */\n"
      "again: setp.lt.u32 more, i0, %1;\n"
      "  @!more bra out;\n"
      "  { .reg .u32 more; mov.b32 more, (1 << 2) - 3; add.u32 i1, i1, i0; add.u32 i0, i0, more; }\n"
      "  bra.uni again;\n"
      "out: mov.u32 %0, i1; }" : "=r"(total) : "r"(n));
  return total;
}

__global__ void inlinePtx(unsigned* out) {
  const unsigned t = threadIdx.x;
  unsigned swapped, guarded = 7;
  asm("{ .reg .v2 .b16 v; mov.b32 {v.y, v.x}, %1; mov.b32 %0, v; }" : "=r"(swapped) : "r"(t << 16 | 5));
  asm("{ .reg .pred p, q; setp.lt.u32 p|q, %1, WARP_SZ / 2; @q add.u32 %0, %0, -2; }" : "+r"(guarded) : "r"(t));
  out[3 * t] = sumBelow(t) + sumBelow(3);
  out[3 * t + 1] = swapped;
  out[3 * t + 2] = guarded;
}

__device__ __noinline__ unsigned sumOnStack(unsigned n) {
  volatile unsigned* items;
  asm volatile("alloca.u64 %0, %1, 16; cvta.local.u64 %0, %0;" : "=l"(items) : "l"(n * sizeof(unsigned)));
  for (unsigned i = 0; i < n; i++) items[i] = i;
  unsigned total = 0;
  for (unsigned i = 0; i < n; i++) total += items[i];
  return total;
}

__global__ void allocatesOnStack(unsigned* out) { out[threadIdx.x] = sumOnStack(threadIdx.x % 9 + 1); }
