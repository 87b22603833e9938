// Each case is a kernel with a comment above it: see ../cases.mjs.
#pragma once

#define CASE(name) extern "C" __global__ void name(const unsigned* in, unsigned* out)
#define t threadIdx.x
#define lane (threadIdx.x % 32)
#define gid (blockIdx.x * blockDim.x + threadIdx.x)
