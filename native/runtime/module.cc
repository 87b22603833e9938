#include "runtime/module.h"

namespace warpkit {
namespace {

void load(const Context& context, const std::string& image, CUmodule* module) {
  char log[8192] = "";
  CUjit_option options[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
  void* values[] = {log, reinterpret_cast<void*>(sizeof log - 1)};
  try {
    context.call<&Cu::cuModuleLoadDataEx>(module, image.c_str(), 2u, options, values);
  } catch (const DriverError& error) {
    throw error.withLog(log);
  }
}

}  // namespace

LoadedCode::LoadedCode(const std::shared_ptr<const Context>& context, const std::string& image,
                       const std::vector<std::string>& entries)
    : module_(context, [&](CUmodule* module) { load(*context, image, module); }) {
  for (const std::string& entry : entries) {
    context->call<&Cu::cuModuleGetFunction>(&functions_.emplace_back(), raw(), entry.c_str());
  }
}

Module::Module(std::shared_ptr<Session> session, std::shared_ptr<const LoadedCode> code)
    : session_(std::move(session)), code_(std::move(code)) {
  for (CUfunction function : code_->functions()) slots_.push_back(session_->addFunction(function));
}

Module::~Module() {
  for (uint32_t slot : slots_) session_->removeFunction(slot);
  session_->afterAllWork([code = std::move(code_)] {});
}

Module::Symbol Module::symbol(const std::string& name) const {
  Symbol symbol{};
  session_->context()->call<&Cu::cuModuleGetGlobal>(&symbol.address, &symbol.bytes, code_->raw(),
                                                    name.c_str());
  return symbol;
}

}  // namespace warpkit
