#include "runtime/launch.h"

namespace warpkit {

void launch(const Session& session, const Stream& stream, std::byte* block, size_t blockBytes) {
  const auto& header = *reinterpret_cast<const LaunchHeader*>(block);
  if (blockBytes < sizeof header || blockBytes - sizeof header < header.parameterBytes) {
    throw std::length_error("the launch block is too short");
  }
  const CUfunction function = session.function(header.function);
  const auto [gx, gy, gz] = header.grid;
  const auto [bx, by, bz] = header.block;

  size_t parameterBytes = header.parameterBytes;
  void* packed[] = {
      reinterpret_cast<void*>(CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT),
      block + sizeof header,
      reinterpret_cast<void*>(CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT),
      &parameterBytes,
      reinterpret_cast<void*>(CU_LAUNCH_PARAM_END_AS_INT),
  };
  void** extra = parameterBytes ? packed : nullptr;

  if (!header.cooperative && !header.cluster[0]) {
    stream.context().call<&Cu::cuLaunchKernel>(function, gx, gy, gz, bx, by, bz, header.sharedBytes,
                                               stream.raw(), nullptr, extra);
    return;
  }

  CUlaunchAttribute attributes[2]{};
  CUlaunchConfig config{gx, gy, gz, bx, by, bz, header.sharedBytes, stream.raw(), attributes, 0};
  if (header.cooperative) {
    CUlaunchAttribute& attribute = attributes[config.numAttrs++];
    attribute.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attribute.value.cooperative = 1;
  }
  if (header.cluster[0]) {
    CUlaunchAttribute& attribute = attributes[config.numAttrs++];
    attribute.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION;
    attribute.value.clusterDim = {header.cluster[0], header.cluster[1], header.cluster[2]};
  }
  stream.context().call<&Cu::cuLaunchKernelEx>(&config, function, nullptr, extra);
}

}  // namespace warpkit
