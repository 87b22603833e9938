#include "emulator/checks/block_checker.h"

#include <algorithm>
#include <cstring>

#include "emulator/checks/hints.h"
#include "emulator/checks/unwritten.h"
#include "emulator/checks/windows.h"

namespace warpkit::emulator::checks {

namespace {

constexpr uint64_t kSharedSignal = uint64_t{1} << 63;

bool releases(Ordering ordering) { return ordering >= Ordering::kRelease; }

size_t sharedLinesOf(const Launch& launch) {
  const Kernel& kernel = *launch.kernel;
  const size_t bytes = std::max<size_t>(
      kernel.staticSharedBytes, size_t{kernel.dynamicSharedOffset} + launch.dynamicSharedBytes);
  return (bytes + kLineBytes - 1) / kLineBytes;
}

// Variables beyond the kernel's own are in the reserved memory, which a GPU clears for each block.
std::vector<ByteMask> zeroedBytesOf(const Kernel& kernel, size_t lines) {
  std::vector<ByteMask> zeroed(lines);
  for (const auto [offset, bytes] : kernel.sharedVariables) {
    if (offset < kernel.staticSharedBytes) continue;
    for (size_t at = offset; at < offset + bytes; at++) {
      zeroed.at(at / kLineBytes) |= bitRun(at % kLineBytes, 1);
    }
  }
  return zeroed;
}

Role roleOf(const Access& access) {
  const Hints hints(access.hints);
  const bool isWeak = access.ordering == Ordering::kWeak;
  const bool isVolatile = access.ordering == Ordering::kVolatile;
  switch (access.kind) {
    case AccessKind::kLoad:
      if (isWeak) return hints.guessesForAtomic() ? Role::kAtomicRead : Role::kRead;
      return isVolatile && hints.isData() ? Role::kVolatileRead : Role::kAtomicRead;
    case AccessKind::kStore:
      if (isWeak || hints.isData()) return Role::kWrite;
      return isVolatile ? Role::kVolatileWrite : Role::kAtomicWrite;
    default:
      return hints.onlyReads() ? Role::kAtomicRead : Role::kUpdate;
  }
}

uint8_t flagsOf(const Access& access) {
  const uint8_t feeds = Hints(access.hints).feedsShuffle() ? Record::kFeedsShuffle : 0;
  if (access.ordering == Ordering::kWeak) return feeds;
  const bool observes = access.kind == AccessKind::kLoad ||
                        (access.kind == AccessKind::kAtomic && access.returnsValue);
  const bool isNarrow = access.ordering != Ordering::kVolatile && access.scope == Scope::kBlock &&
                        access.space == Space::kGlobal;
  return feeds | (observes ? Record::kObserves : 0) | (isNarrow ? Record::kBlockScope : 0);
}

bool needsValue(const Access& access) {
  return access.kind != AccessKind::kStore && !Hints(access.hints).needsNoValue();
}

void take(Record& record, const Footprint& footprint) {
  record.bytes = footprint.bytes;
  record.lanes = footprint.lanes;
  record.share = static_cast<uint8_t>(footprint.share);
}

// Stores are compared with those before them by way of memory, which the engine has yet to update.
void storeEarly(const Access& access, const Footprint& footprint) {
  const unsigned first = lowestBit(footprint.lanes);
  const auto copy = [&](unsigned lane, size_t bytes) {
    std::memcpy(access.memory + access.offsets[lane], access.values + lane * access.bytes, bytes);
  };
  if (access.consecutive && access.lanes == kAllLanes)
    return copy(first, countBits(footprint.bytes));
  for (const unsigned lane : Bits(footprint.lanes)) copy(lane, access.bytes);
}

}  // namespace

BlockChecker::BlockChecker(GridState& grid, Observations& observations)
    : grid_(grid),
      observations_(observations),
      order_(static_cast<unsigned>(grid.launch.block.volume())),
      races_(order_, observations.findings),
      barrierUse_(observations.findings),
      histories_(sharedLinesOf(grid.launch)),
      writtenAtStart_(zeroedBytesOf(*grid.launch.kernel, histories_.size())) {}

void BlockChecker::beginBlock(uint64_t block, const BlockView& view) {
  block_ = static_cast<uint32_t>(block);
  view_ = &view;
  order_.begin(block_);
  written_ = writtenAtStart_;
  if (!copiesInFlight_.empty()) copiesInFlight_.clear();
  if (!signals_.empty()) signals_.clear();
  barrierUse_.beginBlock();
}

void BlockChecker::exit(uint32_t warp, LaneMask lanes) {
  order_.exit(warp, lanes);
  barrierUse_.exit(warp, lanes);
}

void BlockChecker::access(const Access& access) {
  const SiteId site = siteOf(access.pc, access.warp * kWarpSize + lowestBit(access.lanes));
  const bool isConstant = access.allocation && access.allocation->kind == MemoryKind::kConstant;
  if (isConstant) return;
  if (grid_.countsTraffic && !access.mbarrier && access.async != Async::kLanded) {
    observations_.traffic[site].count(access);
  }
  // The compiler widens loads, and the bytes that it then ignores are not the program's.
  const bool isPlainLoad = access.kind == AccessKind::kLoad && access.ordering == Ordering::kWeak;
  const ByteMask pattern = isPlainLoad ? access.usedBytes : bitsBelow(access.bytes);
  if (!pattern) return;

  Event event{access,
              pattern,
              {0, order_.now(), 0, block_, site, static_cast<uint8_t>(access.warp), 0,
               roleOf(access), flagsOf(access)}};
  barrierUse_.access(event.record, access.lanes, Hints(access.hints).isInLoop());
  if (event.record.role != Role::kAtomicRead) progress_[access.warp]++;
  if (access.space == Space::kShared) {
    checkShared(event);
  } else {
    checkGlobal(event);
  }
  if (access.ordering != Ordering::kWeak) synchronise(event);
}

void BlockChecker::checkShared(Event& event) {
  const Access& access = event.access;
  for (const auto& [line, footprint] : Pieces(access, event.pattern)) {
    take(event.record, footprint);
    History& history = histories_[line];
    if (!history.empty() && history.newest().time < order_.lastBarrier()) history.clear();
    if (access.async != Async::kNo || !copiesInFlight_.empty()) checkCopiesInFlight(event, line);
    if (access.async == Async::kIssued) {
      races_.checkIssue(event, history);
      continue;
    }
    races_.visit(event, history);

    ByteMask& written = written_[line];
    if (footprint.bytes & ~written && needsValue(access)) {
      reportUnwritten(event, written, observations_.findings);
    }
    if (access.kind != AccessKind::kLoad) written |= footprint.bytes;
    if (access.kind == AccessKind::kStore && !access.consecutive && !access.mbarrier) {
      storeEarly(access, footprint);
    }
  }
}

void BlockChecker::checkGlobal(Event& event) {
  const Access& access = event.access;
  WatchedAllocation& allocation = watch(*access.allocation);
  WrittenBytes* const writtenBytes = allocation.written();
  // Lanes that have strayed from their window get no second finding for it.
  Access inside = access;
  if (!allocation.ranges().empty()) {
    inside.lanes = checkWindows(event, allocation.ranges(), grid_.launch, observations_.findings);
    if (!inside.lanes) return;
  }

  for (const auto& [line, footprint] : Pieces(inside, event.pattern)) {
    take(event.record, footprint);
    History& history = allocation.history(line);
    const std::lock_guard lock(history);
    races_.visit(event, history);
    if (access.kind == AccessKind::kStore && access.ordering == Ordering::kWeak) {
      storeEarly(access, footprint);
    }
    if (!writtenBytes) continue;

    const ByteMask written = writtenBytes->get(line);
    if (!(footprint.bytes & ~written)) continue;
    if (needsValue(access)) reportUnwritten(event, written, observations_.findings);
    if (access.kind != AccessKind::kLoad) writtenBytes->add(line, footprint.bytes);
  }
}

void BlockChecker::checkCopiesInFlight(const Event& event, uint64_t line) {
  const Record& record = event.record;
  if (event.access.async == Async::kIssued) {
    for (const unsigned lane : Bits(record.lanes)) {
      take(copiesInFlight_[line].emplace_back(record), {event.bytesOf(lane), laneBit(lane), 0});
    }
    return;
  }
  const auto entry = copiesInFlight_.find(line);
  if (entry == copiesInFlight_.end()) return;
  std::vector<Record>& copies = entry->second;
  for (const unsigned lane : Bits(record.lanes)) {
    const bool lands = event.access.async == Async::kLanded;
    const auto copy = std::find_if(copies.begin(), copies.end(), [&](const Record& copy) {
      if (lands && (copy.warp != record.warp || copy.lanes != laneBit(lane))) return false;
      return (copy.bytes & event.bytesOf(lane)) != 0;
    });
    if (copy == copies.end()) continue;
    if (lands) {
      copies.erase(copy);
      continue;
    }
    Finding finding =
        event.finding(Finding::kCopyInFlight, lane, copy->bytes & event.bytesOf(lane));
    finding.other = Event::partyOf(*copy, lowestBit(copy->lanes));
    observations_.findings.add(finding);
  }
  if (copies.empty()) copiesInFlight_.erase(entry);
}

// Passes on what the lanes have fenced, and takes in what others have left at the same address.
void BlockChecker::synchronise(const Event& event) {
  const Access& access = event.access;
  const bool isGlobal = access.space == Space::kGlobal;
  const Reach reach =
      !isGlobal || event.record.flags & Record::kBlockScope ? kWithinBlock : kWithinGrid;
  if (access.kind != AccessKind::kLoad && releases(access.ordering)) {
    order_.fence(access.warp, access.lanes, reachOf(access.scope));
  }
  const bool gives = writes(event.record.role) && order_.hasFenced();
  const bool takes = event.record.flags & Record::kObserves;
  const bool reachesBlock = gives || (takes && !signals_.empty());
  const bool reachesGrid = reach == kWithinGrid && (gives || (takes && grid_.hasSignals));
  if (!reachesBlock && !reachesGrid) return;

  for (LaneMask rest = access.lanes; rest;) {
    const uint64_t offset = access.offsets[lowestBit(rest)];
    LaneMask lanes = 0;
    for (const unsigned lane : Bits(rest))
      lanes |= access.offsets[lane] == offset ? laneBit(lane) : 0;
    rest &= ~lanes;
    // By word, so that a flag may be written and read at different widths.
    const uint64_t address = offset + (isGlobal ? access.allocation->address : kSharedSignal);
    for (unsigned word = 0; word < access.bytes; word += 4) {
      if (reachesGrid) {
        const std::lock_guard lock(grid_.signalsMutex);
        signal(event, grid_.signals, kWithinGrid, address + word, lanes);
        if (!grid_.signals.empty()) grid_.hasSignals = true;
      }
      if (reachesBlock) signal(event, signals_, kWithinBlock, address + word, lanes);
      if (access.mbarrier) break;
    }
  }
}

void BlockChecker::signal(const Event& event, Signals& signals, Reach reach, uint64_t address,
                          LaneMask lanes) {
  const unsigned warp = event.record.warp;
  const Role role = event.record.role;
  const auto partyOf = [&](unsigned lane) {
    return Clock::threadKey(block_, warp * kWarpSize + lane);
  };
  const Clock released = writes(role) ? order_.fencedBy(warp, lanes, reach) : Clock();
  const auto entry = released ? signals.try_emplace(address).first : signals.find(address);
  if (entry == signals.end()) return;
  Signal& signal = entry->second;

  if (!writes(role)) {
    for (const unsigned lane : Bits(lanes)) {
      order_.acquire(warp, laneBit(lane),
                     event.access.mbarrier ? signal.pass(partyOf(lane))
                                           : signal.poll(partyOf(lane), progress_[warp]));
    }
  } else if (role == Role::kUpdate) {
    for (const unsigned lane : Bits(lanes)) signal.count(partyOf(lane));
    signal.release(released);
    // What arriving at an mbarrier returns is only a token to wait with.
    if (event.record.flags & Record::kObserves && !event.access.mbarrier) {
      order_.acquire(warp, lanes, signal.all());
    }
  } else {
    signal.stopBeingBarrier();
    signal.release(released);
  }
}

void BlockChecker::fence(uint32_t, uint32_t warp, LaneMask lanes, Ordering ordering, Scope scope) {
  if (releases(ordering)) order_.fence(warp, lanes, reachOf(scope));
}

void BlockChecker::warpSync(uint32_t, uint32_t warp, LaneMask lanes, bool ordersMemory) {
  order_.meet(warp, lanes, ordersMemory);
}

void BlockChecker::arrive(uint32_t pc, uint32_t barrier, uint32_t warp, LaneMask lanes,
                          bool waits) {
  if (!waits) return order_.arrive(barrier, warp, lanes);
  // Barrier 0 is __syncthreads. The others are meant to be met at different places.
  if (barrier != 0 || !barrierUse_.isNews(pc)) return;
  const uint32_t thread = warp * kWarpSize + lowestBit(lanes);
  barrierUse_.arrive(pc, {block_, thread, siteOf(pc, thread)});
}

void BlockChecker::release(uint32_t barrier, const LaneMask* waiting, bool wholeBlock) {
  if (barrier == 0) barrierUse_.release();
  order_.releaseBarrier(barrier, waiting, wholeBlock);
}

SiteId BlockChecker::siteOf(uint32_t pc, unsigned thread) {
  const std::vector<uint32_t> callers = view_->callers(thread);
  if (callers.empty()) return pc;
  const auto [entry, isNew] = knownPaths_.try_emplace(Sites::makePath(pc, callers));
  if (isNew) entry->second = grid_.sites.idOf(entry->first);
  return entry->second;
}

WatchedAllocation& BlockChecker::watch(Allocation& allocation) {
  CachedAllocation* const end = cache_.data() + cache_.size();
  for (CachedAllocation* entry = cache_.data(); entry != end; entry++) {
    if (entry->allocation == &allocation) return *entry->watched;
  }
  std::copy_backward(cache_.data(), end - 1, end);
  cache_[0] = {&allocation, &grid_.memory.watch(allocation)};
  return *cache_[0].watched;
}

}  // namespace warpkit::emulator::checks
