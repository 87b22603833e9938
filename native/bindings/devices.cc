#include <algorithm>

#include "bindings/bindings.h"
#include "driver/intercept.h"
#include "driver/nvidia.h"
#include "runtime/session.h"

namespace warpkit::bindings {
namespace {

// Tables last as long as the process, so their handles own nothing.
Napi::Value tableHandle(Napi::Env env, const DriverTable& table) {
  return Handle<const DriverTable>::wrap(env, {&table, [](const DriverTable*) {}});
}

Napi::Object loadNvidiaDriver(Napi::Env env) {
  const NvidiaDriver& driver = nvidiaDriver();
  auto result = Napi::Object::New(env);
  result.Set("table", tableHandle(env, driver.table));
  result.Set("path", driver.path);
  return result;
}

int driverVersion(Napi::Env, const DriverTable& table) {
  int version = 0;
  call<&Cu::cuDriverGetVersion>(table, &version);
  return version;
}

int deviceCount(Napi::Env, const DriverTable& table) {
  int count = 0;
  call<&Cu::cuInit>(table, 0u);
  call<&Cu::cuDeviceGetCount>(table, &count);
  return count;
}

// `attributes` maps our names to the driver's numbers; the result has their values.
Napi::Object describeDevice(Napi::Env env, const DriverTable& table, int ordinal,
                            Napi::Object attributes) {
  CUdevice device = 0;
  char name[256] = "";
  size_t totalMemory = 0;
  call<&Cu::cuDeviceGet>(table, &device, ordinal);
  call<&Cu::cuDeviceGetName>(table, name, int{sizeof name - 1}, device);
  call<&Cu::cuDeviceTotalMem>(table, &totalMemory, device);

  auto result = Napi::Object::New(env);
  result.Set("name", name);
  result.Set("totalMemory", static_cast<double>(totalMemory));
  for (const auto& [key, number] : attributes) {
    result.Set(key, deviceAttribute(table, device, argument<CUdevice_attribute>(number)));
  }
  return result;
}

Napi::Value openSession(Napi::Env env, const DriverTable& table, int ordinal) {
  return makeHandle<Session>(env, Device::acquire(table, ordinal));
}

std::string firstFault(Napi::Env, const DriverTable& table, int ordinal, std::string description) {
  return Device::acquire(table, ordinal)->noteFault(description);
}

Napi::Value interceptTable(Napi::Env env, const DriverTable& inner) {
  return tableHandle(env, intercept::tableOver(inner));
}

void injectFailure(Napi::Env, std::string entry, CUresult result, int64_t skip, int64_t times) {
  const auto found = std::find(kEntryNames.begin(), kEntryNames.end(), entry);
  if (found == kEntryNames.end()) throw std::invalid_argument("no table entry is named " + entry);
  intercept::fail(found - kEntryNames.begin(), result, skip, times);
}

Napi::Object interceptedCalls(Napi::Env env) {
  auto calls = Napi::Object::New(env);
  for (size_t entry = 0; entry < kEntryNames.size(); entry++) {
    const intercept::Tally tally = intercept::tally(entry);
    auto counts = Napi::Object::New(env);
    counts.Set("succeeded", tally.succeeded);
    counts.Set("injected", tally.injected);
    calls.Set(kEntryNames[entry], counts);
  }
  return calls;
}

bool finishCleanup(Napi::Env) { return Poller::cleanup().runDueJobs(); }

}  // namespace

void addDevices(Napi::Object exports) {
  define<loadNvidiaDriver>(exports, "loadNvidiaDriver");
  define<driverVersion>(exports, "driverVersion");
  define<deviceCount>(exports, "deviceCount");
  define<describeDevice>(exports, "describeDevice");
  define<openSession>(exports, "openSession");
  define<release<Session>>(exports, "releaseSession");
  define<firstFault>(exports, "firstFault");
  define<finishCleanup>(exports, "finishCleanup");
  define<interceptTable>(exports, "interceptTable");
  define<injectFailure>(exports, "injectFailure");
  define<interceptedCalls>(exports, "interceptedCalls");
}

}  // namespace warpkit::bindings
