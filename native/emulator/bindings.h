// The addon's `emulator` part, declared for TypeScript in lib/emulator/native.ts.
#pragma once

#include <napi.h>

namespace warpkit::bindings {

Napi::Object emulatorPart(Napi::Env env);

}  // namespace warpkit::bindings
