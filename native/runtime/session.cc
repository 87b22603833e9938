#include "runtime/session.h"

#include <algorithm>

namespace warpkit {

Session::Session(std::shared_ptr<Device> device)
    : device_(std::move(device)), transferStream_(std::make_shared<Stream>(context())) {}

// Ending the last use of a device takes the driver a good part of a second.
Session::~Session() {
  afterAllWork([device = std::move(device_), stream = std::move(transferStream_)] {});
}

std::shared_ptr<Stream> Session::createStream() {
  auto* stream = new Stream(context());
  streams_.push_back(stream);
  return {stream, [owner = shared_from_this()](Stream* stream) mutable {
            // A deleter lasts as long as any weak pointer does, and the session must not.
            const auto self = std::move(owner);
            auto& streams = self->streams_;
            streams.erase(std::find(streams.begin(), streams.end(), stream));
            self->fence(*stream, self->orphanedWork_);
            delete stream;
          }};
}

void Session::fence(const Stream& stream, Fences& fences) const noexcept {
  try {
    if (stream.idle()) return;
    auto event = std::make_shared<Event>(context());
    event->record(stream);
    fences.push_back(std::move(event));
  } catch (const DriverError&) {
    // With no event to wait for, blocking beats freeing memory that is in use.
    context()->attempt<&Cu::cuStreamSynchronize>(stream.raw());
  }
}

void Session::afterAllWork(std::function<void()> release) noexcept {
  const auto settled = [](const auto& event) { return event->settled(); };
  orphanedWork_.erase(std::remove_if(orphanedWork_.begin(), orphanedWork_.end(), settled),
                      orphanedWork_.end());
  Fences fences = orphanedWork_;
  for (const Stream* stream : streams_) fence(*stream, fences);
  Poller::cleanup().after(std::move(fences), std::move(release));
}

uint32_t Session::addFunction(CUfunction function) {
  functions_.push_back(function);
  return static_cast<uint32_t>(functions_.size() - 1);
}

CUfunction Session::function(uint32_t slot) const {
  if (slot >= functions_.size() || !functions_[slot]) throw std::out_of_range("no such function");
  return functions_[slot];
}

}  // namespace warpkit
