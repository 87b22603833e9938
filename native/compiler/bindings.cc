#include "compiler/bindings.h"

#include <string>
#include <utility>
#include <vector>

#include "compiler/job.h"
#include "compiler/linker.h"
#include "compiler/nvrtc.h"

namespace warpkit::compiler {
namespace {

std::string toString(Napi::Value value) { return value.As<Napi::String>(); }

template <class Convert>
auto toVector(Napi::Value value, Convert convert) {
  const auto array = value.As<Napi::Array>();
  std::vector<decltype(convert(value))> items;
  for (uint32_t i = 0; i < array.Length(); ++i) items.push_back(convert(array.Get(i)));
  return items;
}

template <class T>
Napi::Array toArray(Napi::Env env, const std::vector<T>& items) {
  auto array = Napi::Array::New(env, items.size());
  for (uint32_t i = 0; i < items.size(); ++i) array.Set(i, items[i]);
  return array;
}

Napi::Value toBuffer(Napi::Env env, const std::string& bytes) {
  return Napi::Buffer<char>::Copy(env, bytes.data(), bytes.size());
}

// open(path, companions): the companions are loaded first, so that NVRTC finds them by name.
Napi::Value open(const Napi::CallbackInfo& info) {
  return startJob(info.Env(),
                  [path = toString(info[0]),
                   companions = toVector(info[1], toString)](const std::atomic<bool>&) -> Delivery {
                    for (const std::string& companion : companions) platform::Library{companion};
                    const Nvrtc nvrtc(path);
                    return [version = nvrtc.version(),
                            architectures = nvrtc.architectures()](Napi::Env env) {
                      auto result = Napi::Object::New(env);
                      result.Set("version", version);
                      result.Set("architectures", toArray(env, architectures));
                      return result;
                    };
                  });
}

// compile(path, program)
Napi::Value compile(const Napi::CallbackInfo& info) {
  const auto given = info[1].As<Napi::Object>();
  Program program{toString(given.Get("name")),
                  toString(given.Get("source")),
                  toVector(given.Get("headerNames"), toString),
                  toVector(given.Get("headerTexts"), toString),
                  toVector(given.Get("options"), toString),
                  toVector(given.Get("nameExpressions"), toString)};
  if (program.headerNames.size() != program.headerTexts.size()) {
    throw Napi::TypeError::New(info.Env(), "expected one text for each header");
  }
  return startJob(info.Env(),
                  [path = toString(info[0]),
                   program = std::move(program)](const std::atomic<bool>& abandoned) -> Delivery {
                    return [made = Nvrtc(path).compile(program, abandoned)](Napi::Env env) {
                      auto result = Napi::Object::New(env);
                      result.Set("failure", made.failure);
                      result.Set("log", made.log);
                      result.Set("ptx", made.ptx);
                      result.Set("cubin", toBuffer(env, made.cubin));
                      result.Set("ltoIr", toBuffer(env, made.ltoIr));
                      result.Set("loweredNames", toArray(env, made.loweredNames));
                      return result;
                    };
                  });
}

LinkInput toLinkInput(Napi::Value value) {
  const auto input = value.As<Napi::Object>();
  const auto bytes = input.Get("bytes").As<Napi::Uint8Array>();
  return {input.Get("kind").As<Napi::Number>(), toString(input.Get("name")),
          std::string(bytes.Data(), bytes.Data() + bytes.ByteLength())};
}

// link(path, inputs, options)
Napi::Value linkInputs(const Napi::CallbackInfo& info) {
  return startJob(info.Env(),
                  [path = toString(info[0]), inputs = toVector(info[1], toLinkInput),
                   options = toVector(info[2], toString)](const std::atomic<bool>&) -> Delivery {
                    return [made = link(path, inputs, options)](Napi::Env env) {
                      auto result = Napi::Object::New(env);
                      result.Set("cubin", toBuffer(env, made.cubin));
                      result.Set("log", made.log);
                      return result;
                    };
                  });
}

}  // namespace

Napi::Object bindings(Napi::Env env) {
  auto part = Napi::Object::New(env);
  part.Set("open", Napi::Function::New(env, open));
  part.Set("compile", Napi::Function::New(env, compile));
  part.Set("link", Napi::Function::New(env, linkInputs));
  return part;
}

}  // namespace warpkit::compiler
