#include "compiler/nvrtc.h"

#include <memory>

#include "compiler/calls.h"

namespace warpkit::compiler {
namespace {

int isCancelled(void* flag, void* /*reserved*/) {
  return static_cast<const std::atomic<bool>*>(flag)->load();
}

}  // namespace

int Nvrtc::version() const {
  int major, minor;
  require(library_, "nvrtcVersion", &major, &minor);
  return major * 1000 + minor * 10;
}

std::vector<int> Nvrtc::architectures() const {
  int count;
  require(library_, "nvrtcGetNumSupportedArchs", &count);
  std::vector<int> architectures(count);
  require(library_, "nvrtcGetSupportedArchs", architectures.data());
  return architectures;
}

Compilation Nvrtc::compile(const Program& program, const std::atomic<bool>& cancelled) const {
  void* handle = nullptr;
  require(library_, "nvrtcCreateProgram", &handle, program.source.c_str(), program.name.c_str(),
          static_cast<int>(program.headerNames.size()), pointersTo(program.headerTexts).data(),
          pointersTo(program.headerNames).data());
  const auto destroy = [this](void* owned) { call(library_, "nvrtcDestroyProgram", &owned); };
  const std::unique_ptr<void, decltype(destroy)> owner(handle, destroy);

  for (const std::string& expression : program.nameExpressions) {
    require(library_, "nvrtcAddNameExpression", handle, expression.c_str());
  }
  if (library_.symbol("nvrtcSetFlowCallback")) {
    require(library_, "nvrtcSetFlowCallback", handle, &isCancelled, &cancelled);
  }

  const platform::SignalFlagsGuard signals;
  const int status =
      call(library_, "nvrtcCompileProgram", handle, static_cast<int>(program.options.size()),
           pointersTo(program.options).data());
  Compilation result;
  result.log = readText(library_, "nvrtcGetProgramLog", handle);
  if (status) {
    result.failure = call<const char*>(library_, "nvrtcGetErrorString", status);
    return result;
  }
  result.ptx = readText(library_, "nvrtcGetPTX", handle);
  result.cubin = readBytes(library_, "nvrtcGetCUBIN", handle);
  result.ltoIr = readBytes(library_, "nvrtcGetLTOIR", handle);
  for (const std::string& expression : program.nameExpressions) {
    const char* lowered = nullptr;
    call(library_, "nvrtcGetLoweredName", handle, expression.c_str(), &lowered);
    result.loweredNames.emplace_back(lowered ? lowered : "");
  }
  return result;
}

}  // namespace warpkit::compiler
