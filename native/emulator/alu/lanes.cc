#include "emulator/alu/lanes.h"

#include <cstdlib>

namespace warpkit::emulator::alu {

bool useVectorTarget() {
#if defined(__GNUC__) && defined(__x86_64__)
  // The variable lets tests reach the portable loops on a processor that would not choose them.
  static const bool use = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                          !std::getenv("WARPKIT_TEST_PORTABLE");
  return use;
#else
  return false;
#endif
}

}  // namespace warpkit::emulator::alu
