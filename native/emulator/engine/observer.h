// How the checks watch a grid. Without an observer none of this is computed.
//
// Blocks start in order and run side by side, but only one at a time has the grid's *turn*, which
// passes in the same order in every run. A block takes the turn before anything through which it
// could synchronise with another (a strong access to global memory, a fence wider than the block),
// and keeps it until it ends or is found spinning. So those hooks are never concurrent, and come
// in the order in which they take effect. One exception: a relaxed atomic whose result is unused
// does not wait for the turn. It is reported when issued, and takes effect with the turn.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "emulator/alu/alu.h"
#include "emulator/engine/fault.h"
#include "emulator/engine/memory_map.h"

namespace warpkit::emulator {

struct Launch;

// All but kWeak are strong. An atomic that names none is kRelaxed; membar is kSequential.
enum class Ordering : uint8_t {
  kWeak,
  kVolatile,
  kRelaxed,
  kAcquire,
  kRelease,
  kAcquireRelease,
  kSequential,
};

enum class Scope : uint8_t { kBlock, kDevice, kSystem };

// The store of a cp.async is reported twice: without values when it is issued, and when it lands.
enum class Async : uint8_t { kNo, kIssued, kLanded };

// One instruction's access to one piece of memory, already known to be in bounds and aligned. Lanes
// that reach different allocations or spaces come as separate accesses. Local memory and parameters
// are private or read-only, and are not reported.
struct Access {
  uint32_t pc;
  uint32_t warp;  // Lane n is the block's linear thread warp * 32 + n.
  LaneMask lanes;
  Space space;  // kGlobal (constant memory too) or kShared.
  AccessKind kind;
  Ordering ordering;
  Scope scope;
  uint32_t bytes;      // For each lane, vectors whole: 1, 2, 4, 8 or 16.
  uint16_t usedBytes;  // Of a load, bit n for byte n: whether the code uses it at all.
  bool returnsValue;   // False for an atomic whose result is unused.
  bool consecutive;    // Each lane's offset is that of the lowest lane, plus `bytes` for each step.
  Allocation* allocation;   // Null in shared memory. It outlives the grid's hooks.
  std::byte* memory;        // The allocation's bytes, or the block's packed shared memory.
  const uint64_t* offsets;  // Into `memory`, by lane; meaningless outside `lanes`.
  const std::byte* values;  // Of a store: lane n writes the bytes at values + n * bytes.
  Async async;
  bool mbarrier;
  uint32_t hints;  // What the lowering was told to pass on for this instruction.
};

// What a hook may ask about its block.
class BlockView {
 public:
  // The pcs of the calls that led to where the thread is, innermost first.
  virtual std::vector<uint32_t> callers(uint32_t thread) const = 0;

 protected:
  ~BlockView() = default;
};

// Watches one block at a time, and is used again for later ones. Its hooks are never concurrent,
// but may come from different threads. They may throw std::bad_alloc.
class BlockObserver {
 public:
  virtual ~BlockObserver() = default;

  // Every thread starts here. `view` lasts until endBlock.
  virtual void beginBlock(uint64_t block, const BlockView& view) = 0;
  // Not called for a block that a fault or a cancellation cuts short. It may not have the turn.
  virtual void endBlock() = 0;
  virtual void exit(uint32_t warp, LaneMask lanes) = 0;

  // Before it takes effect. A cp.async reads when it is issued and lands when it is waited for.
  virtual void access(const Access& access) = 0;
  virtual void fence(uint32_t pc, uint32_t warp, LaneMask lanes, Ordering, Scope) = 0;

  // The lanes have met at __syncwarp (`ordersMemory`), or at a shuffle, vote, match or redux.
  virtual void warpSync(uint32_t pc, uint32_t warp, LaneMask lanes, bool ordersMemory) = 0;

  // The lanes reach one of the 16 block barriers. With bar.arrive they do not wait. An mbarrier is
  // reported as accesses instead: arriving is a releasing atomic, and a test that passes is an
  // acquiring load.
  virtual void arrive(uint32_t pc, uint32_t barrier, uint32_t warp, LaneMask lanes, bool waits) = 0;
  // All who were to arrive have, and those who waited go on: waiting[w] are the lanes of warp w.
  // `wholeBlock`: they are all the threads that have not exited.
  virtual void release(uint32_t barrier, const LaneMask* waiting, bool wholeBlock) = 0;
};

class GridObserver {
 public:
  virtual ~GridObserver() = default;

  // Before any other hook. `launch` lasts until endGrid.
  virtual void beginGrid(const Launch& launch) = 0;
  // After every other hook, however the grid ended, once the block observers are destroyed.
  virtual void endGrid() = 0;

  // Whether the hooks of different blocks may be concurrent. If not, only the block with the turn
  // runs, and the sequence of all hooks is the same in every run.
  virtual bool allowsConcurrentBlocks(const Launch& launch) const = 0;

  // Called for each block that is alive at once, and never concurrently with itself.
  virtual std::unique_ptr<BlockObserver> makeBlockObserver() = 0;
};

}  // namespace warpkit::emulator
