// Atomics and fences, by the rules of C++20 with scopes: a release reaches an acquire in another group only if both,
// and the atomics that carry it, have the scope of the device.
#include "Machine.h"

#include "kern/Dialect/Ops.h"

namespace kern::debug {

AtomicCells &Machine::atomicCellsOf(Thread &thread, uint64_t array) {
  return kernel.arrays[array].space == Space::Shared ? thread.group->sharedCells : globalCells;
}

/// A plain write ends the release sequences of the elements that it overlaps.
void Machine::forgetAtomics(Thread &thread, const Bytes &bytes) {
  AtomicCells &cells = atomicCellsOf(thread, bytes.array);
  for (uint64_t size : {4, 8}) {
    auto found = cells.find(bytes.address & -size);
    if (found != cells.end() && found->second.size >= size)
      cells.erase(found);
  }
}

/// All that happens before this point of the thread.
Clock Machine::release(Thread &thread) {
  Clock clock = thread.known;
  clock.raise(thread.group->key, thread.group->barrierTime);
  clock.raise(thread.warp->key, thread.warp->barrierTime);
  clock.raise(thread.key, thread.group->tick());
  return clock;
}

void Machine::fence(Thread &thread, Scope scope) {
  thread.known.join(thread.seen.group);
  if (scope == Scope::Device)
    thread.known.join(thread.seen.device);
  if (kernel.loadsAtomically) {
    thread.known.raise(kFenceKey, fences == UINT32_MAX ? fences : ++fences);
    if (scope == Scope::Device)
      thread.known.raise(kDeviceFenceKey, fences);
  }
  thread.released.group = release(thread);
  if (scope == Scope::Device)
    thread.released.device = thread.released.group;
  if (kernel.loadsAtomically) {
    fenced.group.join(thread.released.group);
    fenced.device.join(thread.released.device);
  }
}

/// Whether a load gives the value before the last write, as hardware may where nothing orders the two. Fences are
/// sequentially consistent, so one after the write and one before the load count as ordering them, if their scope
/// holds both threads.
bool Machine::missesWrite(Thread &thread, const AtomicCell &cell) {
  if (!cell.mayBeMissed || precedes(cell.write, thread))
    return false;
  bool isNear = cell.write.thread - thread.group->firstKey < thread.group->size;
  bool isFenced = fences == UINT32_MAX || (thread.known[isNear ? kFenceKey : kDeviceFenceKey] > cell.fencesBefore &&
                                           covers(isNear ? fenced.group : fenced.device, cell.write));
  return !isFenced && random(2) == 0;
}

void Machine::readAtomically(Thread &thread, const Instruction &instruction, AtomicCell &cell) {
  cell.mayBeMissed = false;
  if (!cell.carriesClocks)
    return;
  bool isAcquire = acquires(instruction.order);
  (isAcquire ? thread.known : thread.seen.group).join(thread.group->released.lookup(cell.sequence));
  if (instruction.scope == Scope::Device)
    (isAcquire ? thread.known : thread.seen.device).join(cell.released);
}

void Machine::writeAtomically(Thread &thread, const Instruction &instruction, AtomicCell &cell, uint64_t previous) {
  // Reading the previous value would have to acquire what it carried, which is not kept.
  cell.mayBeMissed = !cell.carriesClocks;
  cell.previous = previous;
  cell.write = {thread.key, thread.group->time};
  cell.fencesBefore = fences;
  if (instruction.action == AtomicAction::Store || cell.sequence == 0) {
    thread.group->released.erase(std::exchange(cell.sequence, ++sequences));
    cell.size = instruction.size;
    cell.carriesClocks = false;
    cell.released = {};
  }

  ScopedClocks carried = thread.released;
  if (releases(instruction.order))
    carried.group = carried.device = release(thread);
  cell.carriesClocks |= !carried.group.empty();
  if (kernel.threads > 1 && !carried.group.empty())
    thread.group->released[cell.sequence].join(carried.group);
  if (instruction.scope == Scope::Device)
    cell.released.join(carried.device);
}

static AccessKind kindOf(Scope scope, bool writes) {
  if (scope == Scope::Group)
    return writes ? AccessKind::GroupWrite : AccessKind::GroupRead;
  return writes ? AccessKind::AtomicWrite : AccessKind::AtomicRead;
}

/// What an element that holds `old` becomes. Nothing if the op does not write.
static std::optional<uint64_t> outcomeOf(const Instruction &instruction, uint64_t old, const uint64_t *registers) {
  switch (instruction.action) {
  case AtomicAction::Load:
    return std::nullopt;
  case AtomicAction::Store:
  case AtomicAction::Exchange:
    return registers[instruction.z];
  case AtomicAction::CompareExchange:
    return old == registers[instruction.z] ? std::optional(registers[instruction.w]) : std::nullopt;
  default:
    return instruction.width.wrap(instruction.function(old, registers[instruction.z], 0));
  }
}

/// Another stream's kernel, on another thread of the host, may be using the element too.
template <typename T>
static std::optional<uint64_t> modify(const Instruction &instruction, const uint64_t *registers, uint64_t &old) {
  std::atomic_ref element(*reinterpret_cast<T *>(registers[instruction.x]));
  for (T bits = element.load();;) {
    old = instruction.width.wrap(bits);
    std::optional<uint64_t> outcome = outcomeOf(instruction, old, registers);
    if (!outcome || element.compare_exchange_strong(bits, static_cast<T>(*outcome)))
      return outcome;
  }
}

bool Machine::runAtomic(Thread &thread, const Instruction &instruction) {
  uint64_t *registers = thread.registers.data();
  Bytes bytes{registers[instruction.y], registers[instruction.x], instruction.size};
  bool isStore = instruction.action == AtomicAction::Store;
  uint64_t old = 0;
  std::optional<uint64_t> outcome =
      bytes.count == 4 ? modify<uint32_t>(instruction, registers, old) : modify<uint64_t>(instruction, registers, old);
  registers[instruction.result] = isStore ? *outcome : old;
  changes += outcome.value_or(old) != old;
  if (!isWatched[bytes.array])
    return true;
  if (!kernel.synchronizes && !kernel.loadsAtomically)
    return access(thread, bytes, kindOf(instruction.scope, outcome.has_value()), instruction.place, !isStore);

  // What the op acquires comes before its own access, and what it releases includes that.
  AtomicCells &cells = atomicCellsOf(thread, bytes.array);
  if (auto found = cells.find(bytes.address); found != cells.end() && !isStore) {
    AtomicCell &cell = found->second;
    if (instruction.action == AtomicAction::Load && cell.size == bytes.count && missesWrite(thread, cell)) {
      registers[instruction.result] = instruction.width.wrap(cell.previous);
      ++changes;
    } else {
      readAtomically(thread, instruction, cell);
    }
  }
  if (!access(thread, bytes, kindOf(instruction.scope, outcome.has_value()), instruction.place, !isStore))
    return false;
  if (outcome)
    writeAtomically(thread, instruction, cells[bytes.address], old);
  return true;
}

} // namespace kern::debug
