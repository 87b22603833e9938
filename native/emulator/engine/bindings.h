// The addon's `engine` part: what the lowering has to know about this build's instructions.
#pragma once

#include <napi.h>

namespace warpkit::emulator {

Napi::Object enginePart(Napi::Env env);

}  // namespace warpkit::emulator
