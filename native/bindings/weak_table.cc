// Weak references that clear in the middle of a synchronous loop. JavaScript's WeakRef keeps its
// target until the event loop turns, and finalizers wait for that turn too, so a loop that
// allocates and never yields could reclaim nothing through them.
#include <vector>

#include "bindings/bindings.h"

namespace warpkit::bindings {
namespace {

class WeakTable {
 public:
  explicit WeakTable(Napi::Env env) : env_(env) {}
  ~WeakTable() { reportExternalMemory(0); }

  uint32_t hold(Napi::Object object) {
    if (vacant_.empty()) {
      vacant_.push_back(static_cast<uint32_t>(slots_.size()));
      slots_.emplace_back();
    }
    const uint32_t slot = vacant_.back();
    slots_[slot] = Napi::Weak(object);
    vacant_.pop_back();
    return slot;
  }

  Napi::Value get(uint32_t slot) const {
    const Napi::Object object = slots_.at(slot).Value();
    if (object.IsEmpty()) return env_.Undefined();
    return object;
  }

  void drop(uint32_t slot) {
    if (slots_.at(slot).IsEmpty()) return;
    slots_[slot].Reset();
    vacant_.push_back(slot);
  }

  // Tells the collector how much memory hangs on the objects held here.
  void reportExternalMemory(int64_t bytes) {
    int64_t total = 0;
    const int64_t change = bytes - std::exchange(reported_, bytes);
    if (change != 0) napi_adjust_external_memory(env_, change, &total);
  }

 private:
  Napi::Env env_;
  std::vector<Napi::ObjectReference> slots_;
  std::vector<uint32_t> vacant_;
  int64_t reported_ = 0;
};

// The functions are bound to their table: these calls are on the path of every allocation.
Napi::Object createWeakTable(Napi::Env env) {
  const auto table = std::make_shared<WeakTable>(env);
  auto functions = Napi::Object::New(env);
  const auto add = [&](const char* name, auto function) {
    const auto callback = [table, function](const Napi::CallbackInfo& info) {
      return function(*table, info[0]);
    };
    functions.Set(name, Napi::Function::New(env, callback, name));
  };
  add("hold", [](WeakTable& table, Napi::Value object) -> Napi::Value {
    return Napi::Number::New(object.Env(), table.hold(object.As<Napi::Object>()));
  });
  add("get",
      [](WeakTable& table, Napi::Value slot) { return table.get(argument<uint32_t>(slot)); });
  add("drop", [](WeakTable& table, Napi::Value slot) { table.drop(argument<uint32_t>(slot)); });
  add("reportExternalMemory", [](WeakTable& table, Napi::Value bytes) {
    table.reportExternalMemory(argument<int64_t>(bytes));
  });
  return functions;
}

}  // namespace

void addWeakTable(Napi::Object exports) { define<createWeakTable>(exports, "createWeakTable"); }

}  // namespace warpkit::bindings
