// The driver's API is for the host, but many kernels include it out of habit.
#pragma once

#include <stdint.h>

#define CUDA_VERSION (__CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10)
