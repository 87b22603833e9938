// NVIDIA's linker, nvJitLink, opened by path.
#pragma once

#include <string>
#include <vector>

namespace warpkit::compiler {

struct LinkInput {
  int kind;  // an nvJitLinkInputType
  std::string name;
  std::string bytes;
};

struct Linked {
  std::string cubin;  // empty if linking failed
  std::string log;
};

// Throws std::runtime_error if the library is not a usable nvJitLink.
Linked link(const std::string& libraryPath, const std::vector<LinkInput>& inputs,
            const std::vector<std::string>& options);

}  // namespace warpkit::compiler
