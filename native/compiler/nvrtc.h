// NVIDIA's run-time compiler, opened by path so that the addon builds and loads without it.
#pragma once

#include <atomic>
#include <string>
#include <vector>

#include "platform.h"

namespace warpkit::compiler {

struct Program {
  std::string name;
  std::string source;
  std::vector<std::string> headerNames;
  std::vector<std::string> headerTexts;
  std::vector<std::string> options;
  std::vector<std::string> nameExpressions;
};

// Each output is empty where the options or an error left none.
struct Compilation {
  std::string failure;  // NVRTC's name for it
  std::string log;
  std::string ptx;
  std::string cubin;
  std::string ltoIr;
  std::vector<std::string> loweredNames;
};

// Everything here throws std::runtime_error if the library is not a usable NVRTC.
class Nvrtc {
 public:
  explicit Nvrtc(const std::string& path) : library_(path) {}

  // In the driver's form: 13000 for 13.0.
  int version() const;

  // Such as 90 for sm_90, in rising order.
  std::vector<int> architectures() const;

  // NVRTC 12.8 and later stop early once `cancelled` is true.
  Compilation compile(const Program& program, const std::atomic<bool>& cancelled) const;

 private:
  platform::Library library_;
};

}  // namespace warpkit::compiler
