#include "runtime/context.h"

namespace warpkit {

Context::Context(const DriverTable& table, int ordinal) : table_(table) {
  warpkit::call<&Cu::cuDeviceGet>(table, &device_, ordinal);
  warpkit::call<&Cu::cuDevicePrimaryCtxRetain>(table, &context_, device_);
}

Context::~Context() { table_.cuDevicePrimaryCtxRelease(device_); }

}  // namespace warpkit
