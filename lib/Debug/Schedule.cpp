// Starts groups in a random order, keeps a few resident, and runs their threads in random turns. Everything follows
// from the seed, so a launch can be repeated.
#include "Machine.h"

#include <bit>

namespace kern::debug {

static constexpr uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

/// The finalizer of SplitMix64.
static uint64_t scramble(uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

Machine::Machine(const Kernel &kernel, const InterpretedLaunch &launch)
    : kernel(kernel), launch(launch), randomState(launch.seed),
      keysPerGroup(kernel.threads == 1 ? 1 : kernel.threads + llvm::divideCeil(kernel.threads, kernel.warpSize) + 1) {
  for (int64_t extent : llvm::ArrayRef(launch.extents, launch.rank))
    groupCount *= extent;
  chooseWatchedArrays();
}

uint64_t Machine::random(uint64_t bound) {
  return static_cast<uint64_t>(static_cast<unsigned __int128>(scramble(randomState += kGoldenRatio)) * bound >> 64);
}

/// The group, numbered in C order, that starts at this turn. Each round permutes the numbers below a power of two, and
/// repeating them until the result is in range permutes the groups, without a table.
uint64_t Machine::groupAt(uint64_t turn) const {
  unsigned bits = std::bit_width(groupCount);
  uint64_t mask = ~uint64_t{0} >> (64 - bits);
  uint64_t key = scramble(launch.seed + kGoldenRatio);
  do {
    for (int round = 0; round < 3; ++round) {
      turn = (turn * kGoldenRatio + std::rotr(key, 21 * round)) & mask;
      turn ^= turn >> (bits + 1) / 2;
    }
  } while (turn >= groupCount);
  return turn;
}

/// No race is possible on an argument that overlaps nothing that the kernel writes.
void Machine::chooseWatchedArrays() {
  auto rangeOf = [&](const Array &array) {
    const uint64_t *view = launch.words + array.word;
    std::pair range(view[0], view[0] + array.elementSize);
    for (unsigned axis = 0; axis < array.rank; ++axis) {
      auto span = static_cast<int64_t>((view[1 + axis] - 1) * view[1 + array.rank + axis]);
      (span < 0 ? range.first : range.second) += view[1 + axis] == 0 ? 0 : span;
    }
    return range;
  };
  for (const Array &array : kernel.arrays) {
    auto overlaps = [&](const Array &other) {
      return other.written && rangeOf(array).first < rangeOf(other).second &&
             rangeOf(other).first < rangeOf(array).second;
    };
    isWatched.push_back(array.space == Space::Shared ||
                        (array.space == Space::Global && any_of(kernel.arrays, overlaps)));
  }
}

void Machine::build(Group &group) {
  group.size = kernel.threads;
  group.shared.resize(kernel.groupShape.empty() ? 0 : kernel.arrays.size());
  for (uint32_t first = 0; first < kernel.threads; first += kernel.warpSize)
    group.warps.push_back({.first = first, .size = std::min(kernel.warpSize, kernel.threads - first)});
  for (uint32_t number = 0; number < kernel.threads; ++number) {
    Thread &thread = group.threads.emplace_back();
    thread.group = &group;
    thread.warp = &group.warps[number / kernel.warpSize];
    thread.number = number;
    thread.locals.resize(kernel.localBytes);
    thread.registers = kernel.registers;
    uint64_t *registers = thread.registers.data();
    std::copy_n(launch.words, launch.wordCount, registers + kFirstWord);
    std::copy_n(launch.extents, launch.rank, registers + kGroupCount);
    registers[kWarpId] = number / kernel.warpSize;
    registers[kLane] = number % kernel.warpSize;
    for (uint64_t rest = number, axis = kernel.groupShape.size(); axis-- > 0; rest /= kernel.groupShape[axis])
      registers[kThreadId + axis] = rest % kernel.groupShape[axis];
  }
}

void Machine::start(Group &group) {
  std::array<uint64_t, kMaxIndexRank> position{groupAt(startedGroups)};
  for (unsigned axis = launch.rank; axis-- > 1; position[0] /= launch.extents[axis])
    position[axis] = position[0] % launch.extents[axis];
  group.firstKey = kFenceKey + 1 + startedGroups++ * keysPerGroup;
  group.running = kernel.threads;
  group.time = 1;
  group.sharedCells.clear();
  group.released.clear();
  for (SharedArray &array : group.shared)
    array.exists = false;

  // A thread that is alone stands for its warp and its group.
  uint64_t key = group.firstKey + (keysPerGroup == 1 ? 0 : kernel.threads);
  auto restart = [&](Team &team) {
    team.key = std::min(key++, group.firstKey + keysPerGroup - 1);
    team.barrierTime = 0;
    team.choices.clear();
  };
  llvm::for_each(group.warps, restart);
  restart(group);
  for (Thread &thread : group.threads) {
    llvm::copy(position, &thread.registers[kGroupId]);
    thread.key = group.firstKey + thread.number;
    thread.next = kernel.code.data();
    thread.copies.clear();
    thread.choicesMade = {};
    thread.known = {};
    thread.released = thread.seen = {};
    group.ready.push_back(&thread);
  }
  ++changes;
}

/// One idle turn proves nothing where a loop has collectives: another thread may have brought a value that it read
/// before the last change.
bool Machine::isIdle(const Thread &thread) const { return thread.idleSince == changes && thread.idleTurns >= 3; }

/// `thread` has just made an idle turn. The search through all threads is made ever more rarely.
bool Machine::checkProgress(const Thread &thread) {
  if (!isIdle(thread) || !std::has_single_bit(thread.idleTurns))
    return true;
  if (!kernel.hasForwardProgress)
    return reportFinding(thread.idlePlace,
                         "possible deadlock: " + describeThread(thread.key) +
                             " waits for another in this loop, but the target lacks forward_progress");
  for (const Group &group : groups)
    if (!llvm::all_of(group.ready, [&](const Thread *other) { return isIdle(*other); }))
      return true;
  return reportDeadlock(thread);
}

/// Bursts differ widely in length, so that some groups race ahead while others stall.
bool Machine::runBurst(Group &group) {
  for (uint64_t turns = 1 + random(uint64_t{kernel.threads} << random(6)); turns > 0 && group.running > 0; --turns) {
    std::swap(group.ready[random(group.ready.size())], group.ready.back());
    Thread &thread = *group.ready.back();
    group.ready.pop_back();
    switch (execute(thread)) {
    case Stop::Yields:
      group.ready.push_back(&thread);
      break;
    case Stop::Idles:
      group.ready.push_back(&thread);
      if (!checkProgress(thread))
        return false;
      turns -= turns / group.ready.size() / 2;
      break;
    case Stop::Waits:
      break;
    case Stop::Ends:
      --group.running;
      break;
    case Stop::Fails:
      return false;
    }
  }
  return true;
}

bool Machine::run() {
  // Races are found whatever the schedule, so groups that cannot wait for each other gain nothing from taking turns.
  constexpr uint64_t kResidentThreads = 4096;
  constexpr uint64_t kMostResident = 32;
  uint64_t resident = std::clamp<uint64_t>(kResidentThreads / kernel.threads, kInterpreterUnits, kMostResident);
  std::vector<Group *> active;
  while (active.size() < std::min(kernel.mayWait ? resident : 1, groupCount)) {
    active.push_back(&groups.emplace_back());
    build(*active.back());
    start(*active.back());
  }
  while (!active.empty() && !*launch.isInterrupted) {
    Group *&group = active[random(active.size())];
    if (!runBurst(*group))
      return false;
    if (group->running == 0 && startedGroups < groupCount) {
      start(*group);
    } else if (group->running == 0) {
      group = active.back();
      active.pop_back();
    }
  }
  return true;
}

} // namespace kern::debug
