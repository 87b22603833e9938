#include <napi.h>

#include "platform.h"

namespace warpkit {
namespace {

Napi::Object init(Napi::Env /*env*/, Napi::Object exports) {
  platform::keepAddonLoaded();
  return exports;
}

}  // namespace

NODE_API_MODULE(warpkit, init)

}  // namespace warpkit
