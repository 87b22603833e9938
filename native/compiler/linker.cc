#include "compiler/linker.h"

#include <cstdint>
#include <memory>

#include "compiler/calls.h"

namespace warpkit::compiler {

Linked link(const std::string& libraryPath, const std::vector<LinkInput>& inputs,
            const std::vector<std::string>& options) {
  const platform::Library library(libraryPath);
  void* handle = nullptr;
  // A failed creation may still give a handle, whose log says why.
  int status = call(library, "nvJitLinkCreate", &handle, static_cast<uint32_t>(options.size()),
                    pointersTo(options).data());
  if (!handle) throw std::runtime_error("nvJitLinkCreate failed: " + std::to_string(status));
  const auto destroy = [&](void* owned) { call(library, "nvJitLinkDestroy", &owned); };
  const std::unique_ptr<void, decltype(destroy)> owner(handle, destroy);

  for (const LinkInput& input : inputs) {
    if (status) break;
    status = call(library, "nvJitLinkAddData", handle, input.kind, input.bytes.c_str(),
                  input.bytes.size(), input.name.c_str());
  }
  if (!status) status = call(library, "nvJitLinkComplete", handle);

  Linked result;
  result.log = readText(library, "nvJitLinkGetErrorLog", handle);
  if (!status) result.cubin = readBytes(library, "nvJitLinkGetLinkedCubin", handle);
  return result;
}

}  // namespace warpkit::compiler
