// One launch of one kernel: its threads, their schedule, and what happens before what.
#pragma once

#include "Bytecode.h"
#include "Clock.h"
#include "Shadow.h"
#include "kern/ABI/Interpreter.h"

#include <deque>

namespace kern::debug {

struct Group;

/// A clock for each scope.
struct ScopedClocks {
  Clock group;
  Clock device;
};

/// Some bytes of one of the kernel's arrays.
struct Bytes {
  uint64_t array;
  uint64_t address;
  size_t count;

  [[nodiscard]] uint64_t read() const;
  void write(uint64_t value) const;
};

struct PendingCopy {
  uint32_t place;
  Bytes source;
  Bytes target;
};

/// Threads that meet at collectives: a warp or a group.
struct Team {
  uint64_t key = 0; ///< In clocks.
  uint32_t first = 0;
  uint32_t size = 0;
  uint32_t waiting = 0;
  /// Its accesses up to this time came before its last barrier.
  uint32_t barrierTime = 0;
  /// How the conditions around collectives have come out since it last met, for the thread that is furthest ahead.
  std::vector<bool> choices;
};

struct Thread {
  Group *group = nullptr;
  Team *warp = nullptr;
  uint32_t number = 0; ///< In its group.
  uint64_t key = 0;    ///< In clocks and shadows. No other thread, warp or group of the launch has it.
  const Instruction *next = nullptr;
  std::vector<uint64_t> registers;
  std::vector<uint8_t> locals;
  std::vector<PendingCopy> copies;
  /// How many of its group's choices it has made, and of its warp's.
  std::array<size_t, 2> choicesMade{};

  /// What it has acquired. What its own barriers order is in its teams.
  Clock known;
  ScopedClocks released; ///< By its last fences, for its later atomics to carry.
  ScopedClocks seen;     ///< By its atomics, for its next fence to acquire.

  /// It has gone round the loop at `idlePlace` so often with nothing changed since the time `idleSince`.
  uint64_t idleTurns = 0;
  uint64_t idleSince = 0;
  uint32_t idlePlace = 0;
};

/// An element that an atomic has written since its last plain write.
struct AtomicCell {
  size_t size = 0;
  /// Names its release sequence, which read-modify-writes continue and a store ends.
  uint64_t sequence = 0;
  bool carriesClocks = false;
  Clock released; ///< To the device.
  /// While no thread has read the last write, a load that is not ordered after it may still give `previous`.
  bool mayBeMissed = false;
  uint64_t previous = 0;
  Access write;
  uint32_t fencesBefore = 0;
};
using AtomicCells = llvm::DenseMap<uint64_t, AtomicCell>;

struct SharedArray {
  bool exists = false;
  llvm::SmallVector<uint64_t, 2> extents;
  std::vector<uint64_t> memory;
  Shadow shadow;

  [[nodiscard]] uint64_t address() const { return reinterpret_cast<uintptr_t>(memory.data()); }
};

/// A resident group. When it ends, the next one takes its place.
struct Group : Team {
  uint64_t firstKey = 0;
  uint32_t running = 0;
  /// Stamps its accesses. It starts at 1, and grows at each barrier and release.
  uint32_t time = 0;
  std::vector<Thread> threads;
  std::vector<Team> warps;
  std::vector<Thread *> ready;
  std::vector<SharedArray> shared; ///< By the array's number.
  AtomicCells sharedCells;
  /// What has been released within the group, for each release sequence.
  llvm::DenseMap<uint64_t, Clock> released;

  /// Gives the time that ends. At the largest, later accesses count as earlier ones, which can only hide a race.
  uint32_t tick() { return time == UINT32_MAX ? time : time++; }
};

class Machine {
public:
  Machine(const Kernel &kernel, const InterpretedLaunch &launch);

  /// False if the kernel failed. Unless that is in the stream's error record, `fault` then describes it.
  bool run();

  std::string fault;

private:
  enum class Stop : uint8_t { Yields, Idles, Waits, Ends, Fails };

  /// The keys under which a clock holds the number of the latest fence that it knows of: of the device's scope, and of
  /// any. Those of threads follow.
  static constexpr uint64_t kDeviceFenceKey = 0;
  static constexpr uint64_t kFenceKey = 1;

  // Schedule.cpp
  uint64_t random(uint64_t bound);
  [[nodiscard]] uint64_t groupAt(uint64_t turn) const;
  void chooseWatchedArrays();
  void build(Group &group);
  void start(Group &group);
  bool runBurst(Group &group);
  [[nodiscard]] bool isIdle(const Thread &thread) const;
  bool checkProgress(const Thread &thread);

  // Execute.cpp
  Stop execute(Thread &thread);
  bool turnsIdly(Thread &thread, const Instruction &retry);
  void print(uint64_t site);
  void recordFailure(uint64_t site);
  bool allocateShared(Thread &thread, const Instruction &instruction);

  // Collectives.cpp
  bool agree(Thread &thread, const Instruction &instruction);
  void arrive(Thread &thread, const Instruction &instruction);

  // Races.cpp
  [[nodiscard]] bool covers(const Clock &clock, const Access &access) const;
  [[nodiscard]] bool precedes(const Access &access, const Thread &thread) const;
  [[nodiscard]] unsigned distance(uint64_t thread, uint64_t other) const;
  template <typename Visit>
  bool forEachCell(Thread &thread, const Bytes &bytes, Visit visit);
  void remember(Shadow &shadow, Cell &cell, const Thread &thread, const Access &access);
  /// Checks and records an access to an array that is watched. `needsValue` if it may not be uninitialized.
  bool access(Thread &thread, const Bytes &bytes, AccessKind kind, uint32_t place, bool needsValue);
  bool startCopy(Thread &thread, const PendingCopy &copy);
  bool finishCopies(Thread &thread);

  // Atomics.cpp
  AtomicCells &atomicCellsOf(Thread &thread, uint64_t array);
  void forgetAtomics(Thread &thread, const Bytes &bytes);
  Clock release(Thread &thread);
  void fence(Thread &thread, Scope scope);
  bool missesWrite(Thread &thread, const AtomicCell &cell);
  void readAtomically(Thread &thread, const Instruction &instruction, AtomicCell &cell);
  void writeAtomically(Thread &thread, const Instruction &instruction, AtomicCell &cell, uint64_t previous);
  bool runAtomic(Thread &thread, const Instruction &instruction);

  // Reports.cpp. Each function that describes a fault gives false.
  [[nodiscard]] std::string describeThread(uint64_t key) const;
  [[nodiscard]] std::string describeElement(const Thread &thread, const Bytes &bytes) const;
  [[nodiscard]] std::string note(uint32_t place, const std::string &text) const;
  bool report(uint32_t place, const std::string &text);
  bool reportFinding(uint32_t place, const std::string &text, const std::string &notes = "");
  bool reportIndex(const Instruction &index, const uint64_t *registers);
  bool reportRequirement(const Instruction &require, const uint64_t *registers);
  bool reportRace(const Thread &thread, const Bytes &bytes, const Access &access, const Access &earlier);
  bool reportUninitialized(const Thread &thread, const Bytes &bytes, uint32_t place);
  bool reportChangedSource(const Thread &thread, const PendingCopy &copy);
  bool reportDisagreement(const Thread &thread, const Thread &other, const Instruction &agree);
  bool reportDeadlock(const Thread &thread);

  const Kernel &kernel;
  const InterpretedLaunch &launch;
  uint64_t randomState;
  uint64_t groupCount = 1;
  uint64_t startedGroups = 0;
  /// Each group's threads, its warps and then the group itself have consecutive keys, in the order of starting.
  uint64_t keysPerGroup;
  std::deque<Group> groups;
  /// What Opcode::Quote has collected.
  std::vector<uint64_t> quoted;

  /// Grows whenever something happens that may let a waiting loop end.
  uint64_t changes = 1;

  /// For each array, whether two threads could race on it.
  std::vector<uint8_t> isWatched;
  llvm::DenseMap<uint64_t, Shadow> pages;
  AtomicCells globalCells;
  uint64_t sequences = 0;
  uint32_t fences = 0;
  /// All that has come before some fence of that scope, or of a wider one.
  ScopedClocks fenced;
};

} // namespace kern::debug
