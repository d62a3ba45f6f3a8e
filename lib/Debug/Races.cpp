// Checks each access against the earlier ones to its bytes. Two race if one writes, they are not atomic for each
// other, and neither happens before the other. That does not depend on which of them the schedule ran first.
#include "Machine.h"

namespace kern::debug {

/// Global memory gets its shadow in pieces of this size, as they are touched.
static constexpr uint64_t kPageBytes = 512;

bool Machine::covers(const Clock &clock, const Access &access) const {
  if (clock.empty())
    return false;
  if (clock[access.thread] >= access.time || keysPerGroup == 1)
    return clock[access.thread] >= access.time;
  uint64_t number = (access.thread - kFenceKey - 1) % keysPerGroup;
  uint64_t firstKey = access.thread - number;
  return clock[firstKey + keysPerGroup - 1] >= access.time ||
         clock[firstKey + kernel.threads + number / kernel.warpSize] >= access.time;
}

/// Whether `access` happens before what `thread` does now.
bool Machine::precedes(const Access &access, const Thread &thread) const {
  const Group &group = *thread.group;
  uint64_t number = access.thread - group.firstKey;
  // Every barrier and release ends a time, so what another thread did in this one cannot be ordered.
  if (number < group.size && access.time == group.time && group.time != UINT32_MAX)
    return access.thread == thread.key;
  return access.thread == thread.key || (number < group.size && access.time <= group.barrierTime) ||
         (number - thread.warp->first < thread.warp->size && access.time <= thread.warp->barrierTime) ||
         covers(thread.known, access);
}

/// 0 for two threads of one warp, 1 for two of one group, else 2.
unsigned Machine::distance(uint64_t thread, uint64_t other) const {
  uint64_t number = (thread - kFenceKey - 1) % keysPerGroup;
  uint64_t otherNumber = other - (thread - number);
  if (otherNumber >= kernel.threads)
    return 2;
  return (number ^ otherNumber) >= kernel.warpSize ? 1 : 0;
}

/// Calls `visit` with the shadow, the cell and its bytes, until that gives false.
template <typename Visit>
bool Machine::forEachCell(Thread &thread, const Bytes &bytes, Visit visit) {
  bool isShared = kernel.arrays[bytes.array].space == Space::Shared;
  for (uint64_t address = bytes.address, end = address + bytes.count; address < end;) {
    Shadow &shadow = isShared ? thread.group->shared[bytes.array].shadow : pages[address / kPageBytes];
    uint64_t offset = isShared ? address - thread.group->shared[bytes.array].address() : address % kPageBytes;
    if (shadow.size() == 0)
      shadow.reset(kPageBytes);
    for (Cell &cell : shadow.cellsOf(offset, std::min(end - address, shadow.size() - offset))) {
      if (!visit(shadow, cell, Bytes{bytes.array, address, shadow.cellSize()}))
        return false;
      address += shadow.cellSize();
    }
  }
  return true;
}

/// Adds a read or an atomic to the cell, in the place of those of its kind that happen before it.
///
/// Any number of threads may read one element, so only a few are kept. Where barriers alone order accesses, the two
/// that lie farthest apart are enough: what comes after both comes after a barrier that the rest took part in. Acquires
/// can order any subset, so a kernel that has them keeps a random sample besides.
void Machine::remember(Shadow &shadow, Cell &cell, const Thread &thread, const Access &access) {
  constexpr size_t kMostKept = 16;
  llvm::MutableArrayRef<Access> since = shadow.accessesSince(cell);
  std::array<Access *, kMostKept> rivals;
  size_t rivalCount = 0;
  size_t kept = 0;
  for (const Access &earlier : since) {
    if (earlier.kind == access.kind && precedes(earlier, thread))
      continue;
    if (earlier.kind == access.kind)
      rivals[rivalCount++] = &since[kept];
    since[kept++] = earlier;
  }
  shadow.truncate(cell, kept);
  if (rivalCount < (kernel.synchronizes ? kMostKept : 2))
    return shadow.append(cell, access);
  if (distance(rivals[0]->thread, access.thread) > distance(rivals[0]->thread, rivals[1]->thread))
    *rivals[1] = access;
  else if (rivalCount > 2)
    *rivals[2 + random(rivalCount - 2)] = access;
}

bool Machine::access(Thread &thread, const Bytes &bytes, AccessKind kind, uint32_t place, bool needsValue) {
  const Group &group = *thread.group;
  Access now{thread.key, group.time, place, kind};
  auto conflicts = [&](const Access &earlier) {
    if (isRead(kind) && isRead(earlier.kind))
      return false;
    bool reaches =
        earlier.thread - group.firstKey < group.size || !(isGroupAtomic(kind) || isGroupAtomic(earlier.kind));
    return !(isAtomic(kind) && isAtomic(earlier.kind) && reaches) && !precedes(earlier, thread);
  };
  return forEachCell(thread, bytes, [&](Shadow &shadow, Cell &cell, const Bytes &part) {
    if (cell.write.kind == AccessKind::Copy || (cell.write.kind == AccessKind::Write && !precedes(cell.write, thread)))
      return reportRace(thread, part, now, cell.write);
    bool hasAtomicWrite = false;
    for (const Access &earlier : shadow.accessesSince(cell)) {
      if (conflicts(earlier))
        return reportRace(thread, part, now, earlier);
      hasAtomicWrite |= !isRead(earlier.kind);
    }
    if (cell.write.kind == AccessKind::None && needsValue && !hasAtomicWrite &&
        kernel.arrays[bytes.array].space == Space::Shared)
      return reportUninitialized(thread, part, place);

    if (kind == AccessKind::Read || isAtomic(kind)) {
      remember(shadow, cell, thread, now);
      return true;
    }
    if (hasAtomicWrite)
      forgetAtomics(thread, part);
    shadow.truncate(cell, 0);
    cell.write = now;
    return true;
  });
}

/// The bytes move at once, but nothing may use the target until the thread waits.
bool Machine::startCopy(Thread &thread, const PendingCopy &copy) {
  if ((isWatched[copy.source.array] && !access(thread, copy.source, AccessKind::Read, copy.place, true)) ||
      !access(thread, copy.target, AccessKind::Copy, copy.place, false))
    return false;
  changes += copy.target.read() != copy.source.read();
  copy.target.write(copy.source.read());
  thread.copies.push_back(copy);
  return true;
}

/// A copy may have taken until now, so this is when it counts as having read and written.
bool Machine::finishCopies(Thread &thread) {
  for (const PendingCopy &copy : thread.copies) {
    if (isWatched[copy.source.array] && !access(thread, copy.source, AccessKind::Read, copy.place, true))
      return false;
    if (copy.source.read() != copy.target.read())
      return reportChangedSource(thread, copy);
    forEachCell(thread, copy.target, [&](Shadow &, Cell &cell, const Bytes &) {
      cell.write = {thread.key, thread.group->time, copy.place, AccessKind::Write};
      return true;
    });
  }
  thread.copies.clear();
  return true;
}

} // namespace kern::debug
