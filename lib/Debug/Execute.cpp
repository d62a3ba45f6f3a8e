// Runs one thread until it waits, ends, fails, or has had its turn.
#include "Machine.h"

#include <cstring>

namespace kern::debug {

template <typename T>
static uint64_t readAs(uint64_t address) {
  T value;
  std::memcpy(&value, reinterpret_cast<const void *>(address), sizeof(T));
  return value;
}

uint64_t Bytes::read() const {
  if (count >= 4)
    return count == 4 ? readAs<uint32_t>(address) : readAs<uint64_t>(address);
  return count == 1 ? readAs<uint8_t>(address) : readAs<uint16_t>(address);
}

void Bytes::write(uint64_t value) const {
  auto *memory = reinterpret_cast<void *>(address);
  if (count >= 4)
    count == 4 ? std::memcpy(memory, &value, 4) : std::memcpy(memory, &value, 8);
  else
    count == 1 ? std::memcpy(memory, &value, 1) : std::memcpy(memory, &value, 2);
}

void Machine::print(uint64_t site) {
  auto &log = *reinterpret_cast<PrintLog *>(launch.words[kLogWord]);
  uint64_t &used = reinterpret_cast<StreamStatus *>(launch.words[kStatusWord])->logWords;
  uint64_t first = std::exchange(used, used + 1 + quoted.size());
  if (used <= kLogCapacity) {
    log.words[first] = launch.words[kTagWord] + site;
    llvm::copy(quoted, log.words + first + 1);
  } else {
    log.overflowed = 1;
  }
  quoted.clear();
}

void Machine::recordFailure(uint64_t site) {
  auto &record = *reinterpret_cast<ErrorRecord *>(launch.words[kRecordWord]);
  record.site = launch.words[kTagWord] + site;
  llvm::copy(llvm::ArrayRef(quoted).take_front(kMaxErrorValues), record.values);
}

/// The runtime has checked the extents, which are the same for every thread. Only damaged code can fail here.
bool Machine::allocateShared(Thread &thread, const Instruction &instruction) {
  SharedArray &array = thread.group->shared[instruction.number];
  if (!array.exists) {
    uint64_t bytes = kernel.arrays[instruction.number].elementSize;
    for (uint64_t extent : quoted)
      bytes = llvm::SaturatingMultiply(bytes, extent);
    if (bytes > kernel.sharedLimit)
      return report(instruction.place, "this shared array is larger than the device allows");
    array.exists = true;
    array.extents.assign(quoted.begin(), quoted.end());
    array.memory.resize(llvm::divideCeil(bytes, sizeof(uint64_t)));
    array.shadow.reset(array.memory.size() * sizeof(uint64_t));
  }
  if (!llvm::equal(array.extents, quoted))
    return report(instruction.place, "the threads of a group must agree on the shape of a shared array");
  quoted.clear();
  thread.registers[instruction.result] = array.address();
  return true;
}

/// Whether the iteration that ends here changed nothing, so that the next would be the same again.
bool Machine::turnsIdly(Thread &thread, const Instruction &retry) {
  uint64_t *registers = thread.registers.data();
  bool isSame = registers[retry.x] != 0;
  // Through a collective, one thread's new values may end the loop for all.
  changes += !isSame && registers[retry.z] != 0;
  if (std::exchange(registers[retry.result], changes) != changes || !isSame)
    return false;
  thread.idleTurns = std::exchange(thread.idleSince, changes) == changes ? thread.idleTurns + 1 : 1;
  thread.idlePlace = retry.place;
  return true;
}

Machine::Stop Machine::execute(Thread &thread) {
  // No thread keeps the others waiting for longer than this.
  constexpr unsigned kIterationsPerTurn = 256;
  unsigned iterations = 0;
  uint64_t *r = thread.registers.data();
  const Instruction *code = kernel.code.data();
  const Instruction *next = thread.next;
  auto stop = [&](Stop why) {
    thread.next = next;
    return why;
  };

  for (;;) {
    const Instruction &i = *next++;
    switch (i.opcode) {
    case Opcode::Move:
      r[i.result] = i.width.wrap(r[i.x]);
      break;
    case Opcode::Add:
      r[i.result] = i.width.wrap(r[i.x] + r[i.y]);
      break;
    case Opcode::Sub:
      r[i.result] = i.width.wrap(r[i.x] - r[i.y]);
      break;
    case Opcode::Mul:
      r[i.result] = i.width.wrap(r[i.x] * r[i.y]);
      break;
    case Opcode::And:
      r[i.result] = i.width.wrap(r[i.x] & r[i.y]);
      break;
    case Opcode::Or:
      r[i.result] = i.width.wrap(r[i.x] | r[i.y]);
      break;
    case Opcode::Xor:
      r[i.result] = i.width.wrap(r[i.x] ^ r[i.y]);
      break;
    case Opcode::Call:
      r[i.result] = i.width.wrap(i.function(r[i.x], r[i.y], r[i.z]));
      break;
    case Opcode::Equal:
      r[i.result] = r[i.x] == r[i.y];
      break;
    case Opcode::Unequal:
      r[i.result] = r[i.x] != r[i.y];
      break;
    case Opcode::Less:
      r[i.result] = static_cast<int64_t>(r[i.x]) < static_cast<int64_t>(r[i.y]);
      break;
    case Opcode::Below:
      r[i.result] = r[i.x] < r[i.y];
      break;
    case Opcode::Select:
      r[i.result] = r[r[i.x] != 0 ? i.y : i.z];
      break;

    case Opcode::Jump:
      next = code + i.number;
      break;
    case Opcode::JumpIf:
      if (r[i.x] != 0)
        next = code + i.number;
      break;
    case Opcode::JumpUnless:
      if (r[i.x] == 0)
        next = code + i.number;
      break;
    case Opcode::Repeat:
      r[i.result] = r[i.x] + std::min(r[i.y], r[i.z] - r[i.x]);
      [[fallthrough]];
    case Opcode::Retry:
      next = code + i.number;
      if (i.opcode == Opcode::Retry && turnsIdly(thread, i))
        return stop(Stop::Idles);
      if (++iterations == kIterationsPerTurn)
        return stop(Stop::Yields);
      break;
    case Opcode::End:
      return Stop::Ends;

    case Opcode::Quote:
      quoted.push_back(r[i.x]);
      break;
    case Opcode::Print:
      print(i.number);
      break;
    case Opcode::Fail:
      recordFailure(i.number);
      return Stop::Fails;
    case Opcode::Require:
      if (r[i.x] == 0 && !reportRequirement(i, r))
        return Stop::Fails;
      break;

    case Opcode::Index:
      if (r[i.y] >= r[i.z] && !reportIndex(i, r))
        return Stop::Fails;
      r[i.result] = r[i.x] + r[i.y] * r[i.w];
      break;
    case Opcode::Local: {
      uint8_t *memory = thread.locals.data() + kernel.arrays[i.number].offset;
      std::fill_n(memory, kernel.arrays[i.number].bytes, 0);
      r[i.result] = reinterpret_cast<uintptr_t>(memory);
      break;
    }
    case Opcode::Shared:
      if (!allocateShared(thread, i))
        return Stop::Fails;
      break;

    case Opcode::Load: {
      Bytes bytes{r[i.y], r[i.x] + i.number, i.size};
      if (isWatched[bytes.array] && !access(thread, bytes, AccessKind::Read, i.place, /*needsValue=*/true))
        return Stop::Fails;
      r[i.result] = i.width.wrap(bytes.read());
      break;
    }
    case Opcode::Store: {
      Bytes bytes{r[i.y], r[i.x] + i.number, i.size};
      if (isWatched[bytes.array] && !access(thread, bytes, AccessKind::Write, i.place, /*needsValue=*/false))
        return Stop::Fails;
      uint64_t before = bytes.read();
      bytes.write(r[i.z]);
      changes += bytes.read() != before;
      break;
    }
    case Opcode::CopyAsync:
      if (!startCopy(thread, {i.place, {r[i.y], r[i.x] + i.number, i.size}, {r[i.w], r[i.z] + i.number, i.size}}))
        return Stop::Fails;
      break;
    case Opcode::WaitCopies:
      if (!finishCopies(thread))
        return Stop::Fails;
      break;
    case Opcode::Atomic:
      if (!runAtomic(thread, i))
        return Stop::Fails;
      if (random(2) == 0)
        return stop(Stop::Yields);
      break;
    case Opcode::Fence:
      fence(thread, i.scope);
      break;

    case Opcode::Agree:
      if (!agree(thread, i))
        return Stop::Fails;
      break;
    case Opcode::Barrier:
    case Opcode::Count:
    case Opcode::Ballot:
    case Opcode::Match:
    case Opcode::Shuffle:
    case Opcode::Reduce:
      arrive(thread, i);
      return stop(Stop::Waits);
    }
  }
}

} // namespace kern::debug
