#include "runtime/memory.h"

#include "bindings/bindings.h"

namespace warpkit::bindings {
namespace {

Napi::Value allocate(Napi::Env env, Session& session, Memory::Kind kind, size_t bytes) {
  return makeHandle<Memory>(env, session.shared_from_this(), kind, bytes);
}

double addressOf(Napi::Env, const Memory& memory) { return static_cast<double>(memory.address()); }

void freeIdleMemory(Napi::Env, Napi::Value handle) {
  Handle<Memory>::unwrap(handle)->markIdle();
  Handle<Memory>::release(handle);
}

// The view owns a share of the memory until its finalizer runs. Detaching is not enough: a
// transfer moves the bytes to a new ArrayBuffer that we never see.
// Gives undefined where the runtime forbids external buffers.
Napi::Value createView(Napi::Env env, Napi::Value handle, size_t offset, size_t bytes) {
  using Share = std::shared_ptr<Memory>;
  auto share = std::make_unique<Share>(Handle<Memory>::unwrap(handle));
  const Memory& memory = **share;
  if (!memory.hostVisible() || offset > memory.bytes() || bytes > memory.bytes() - offset) {
    throw std::out_of_range("the view is not within host-visible memory");
  }
  napi_value view = nullptr;
  const napi_status status = napi_create_external_arraybuffer(
      env, reinterpret_cast<void*>(memory.address() + offset), bytes,
      [](napi_env, void*, void* share) { delete static_cast<Share*>(share); }, share.get(), &view);
  if (status == napi_no_external_buffers_allowed) return env.Undefined();
  // After any other failure Node may yet run the finalizer, and a leak beats a double free.
  share.release();
  if (status != napi_ok) throw Napi::Error::New(env);
  return {env, view};
}

void detach(Napi::Env, Napi::ArrayBuffer buffer) { buffer.Detach(); }

template <Staging::Direction Direction>
void transfer(Napi::Env, const Session& session, CUdeviceptr address, Napi::Uint8Array host,
              bool pinned) {
  const Staging::Copy copy{Direction, reinterpret_cast<std::byte*>(host.Data()), address,
                           host.ByteLength()};
  if (copy.bytes == 0) return;
  if (!pinned && Staging::pays(copy.bytes)) {
    session.device()->staging().run(copy);
  } else {
    copyDirectly(copy, session.transferStream());
  }
}

void copy(Napi::Env, const Stream& stream, CUdeviceptr to, CUdeviceptr from, size_t bytes) {
  stream.context().call<&Cu::cuMemcpyAsync>(to, from, bytes, stream.raw());
}

void copyFromPeer(Napi::Env, const Stream& stream, CUdeviceptr to, const Session& peer,
                  CUdeviceptr from, size_t bytes) {
  const Context& context = stream.context();
  context.call<&Cu::cuMemcpyPeerAsync>(to, context.raw(), from, peer.context()->raw(), bytes,
                                       stream.raw());
}

void fillBytes(Napi::Env, const Stream& stream, CUdeviceptr to, uint8_t value, size_t count) {
  stream.context().call<&Cu::cuMemsetD8Async>(to, value, count, stream.raw());
}

void fillWords(Napi::Env, const Stream& stream, CUdeviceptr to, uint32_t value, size_t count) {
  stream.context().call<&Cu::cuMemsetD32Async>(to, value, count, stream.raw());
}

CUmemLocation location(const Context& context, bool host) {
  return host ? CUmemLocation{CU_MEM_LOCATION_TYPE_HOST, 0}
              : CUmemLocation{CU_MEM_LOCATION_TYPE_DEVICE, context.device()};
}

void prefetch(Napi::Env, const Stream& stream, CUdeviceptr address, size_t bytes, bool toHost) {
  const Context& context = stream.context();
  context.call<&Cu::cuMemPrefetchAsync>(address, bytes, location(context, toHost), 0u,
                                        stream.raw());
}

void advise(Napi::Env, const Session& session, CUdeviceptr address, size_t bytes,
            CUmem_advise advice, bool host) {
  const Context& context = *session.context();
  context.call<&Cu::cuMemAdvise>(address, bytes, advice, location(context, host));
}

Napi::Array memoryInfo(Napi::Env env, const Session& session) {
  const size_t spare = session.device()->spareBytes();
  size_t free = 0, total = 0;
  session.context()->call<&Cu::cuMemGetInfo>(&free, &total);
  return numbers(env, free + spare, total);
}

void trimPool(Napi::Env, const Session& session) { session.device()->trim(); }

Napi::Array addressRange(Napi::Env env, const Session& session, CUdeviceptr address) {
  CUdeviceptr base = 0;
  size_t bytes = 0;
  session.context()->call<&Cu::cuMemGetAddressRange>(&base, &bytes, address);
  return numbers(env, base, bytes);
}

}  // namespace

void addMemory(Napi::Object exports) {
  define<allocate>(exports, "allocate");
  define<addressOf>(exports, "addressOf");
  define<freeIdleMemory>(exports, "freeIdleMemory");
  define<release<Memory>>(exports, "releaseMemory");
  define<createView>(exports, "createView");
  define<detach>(exports, "detach");
  define<transfer<Staging::Direction::toDevice>>(exports, "upload");
  define<transfer<Staging::Direction::toHost>>(exports, "download");
  define<copy>(exports, "copy");
  define<copyFromPeer>(exports, "copyFromPeer");
  define<fillBytes>(exports, "fillBytes");
  define<fillWords>(exports, "fillWords");
  define<prefetch>(exports, "prefetch");
  define<advise>(exports, "advise");
  define<memoryInfo>(exports, "memoryInfo");
  define<trimPool>(exports, "trimPool");
  define<addressRange>(exports, "addressRange");
}

}  // namespace warpkit::bindings
