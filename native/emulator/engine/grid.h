// Decides which of a grid's blocks may run, and passes the turn among them.
//
// The turn goes to the blocks in order. One that stalls is parked, and gets it again when no
// further block can become resident. Blocks that have yet to get it run ahead for as long as they
// do nothing that others could see. So a run's results are those of one thread that follows the
// turn.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "emulator/engine/block.h"
#include "emulator/engine/engine.h"

namespace warpkit::emulator {

// A block, from when it is first run until its effects have reached the grid.
struct Task {
  enum class State : uint8_t { kReady, kRunning, kNeedsTurn, kEnded };

  uint64_t index = 0;
  State state = State::kReady;
  std::atomic<bool> hasTurn{false};
  bool begun = false;
  std::unique_ptr<Block> block;
  Pause pause = Pause::kPreempted;  // Why it last stopped.
  std::chrono::steady_clock::duration slice{};
  Effects effects;  // Once it has ended.
  std::unique_ptr<Fault> fault;
};

// The scheduler's lock guards everything but `execute` and `finish`.
class Grid {
 public:
  Grid(Launch launch, const EngineOptions& options, MemoryMap& memory, Heap& heap, uint64_t id,
       std::function<void(Outcome)> done);

  // A task to execute and then hand back, or null.
  Task* take();
  bool hasWork() const;
  void execute(Task& task);
  void handBack(Task& task);

  void cancel();

  // Once it is, no task is out and `finish` is due.
  bool isOver() const { return stopped_ && running_ == 0; }
  void finish();

 private:
  void prepare();
  Task* firstReady() const;
  bool mayStartBlock() const;
  Task& startBlock();
  void retire(Task& task);
  void passTurn();
  void collectOutput(std::string& output);
  void stop(std::optional<Fault> fault);

  std::unique_ptr<GridContext> context_;
  std::function<void(Outcome)> done_;
  const uint64_t blocks_;
  const size_t lookahead_;  // How many blocks may be under way before their turn.

  std::unique_ptr<Task> holder_;
  std::deque<std::unique_ptr<Task>> ahead_, parked_;
  std::vector<std::unique_ptr<Block>> spareBlocks_;
  uint64_t started_ = 0;
  uint64_t runAheadFrom_ = 0;  // No earlier block starts before its turn.
  size_t running_ = 0, unfinishedAhead_ = 0, deferredAhead_ = 0;
  bool stopped_ = false;
  std::chrono::steady_clock::duration sinceProgress_{};
  Outcome outcome_;
};

}  // namespace warpkit::emulator
