// Walks a plan. Artifact.cpp has checked every index in it.
#include "kern/Runtime/Plan.h"

#include "kern/Runtime/Error.h"
#include "kern/Runtime/Reports.h"

#include <algorithm>

namespace kern::runtime {
namespace {

using format::Opcode;

struct Division {
  uint64_t quotient;
  uint64_t remainder;
};

Division divideDown(int64_t left, int64_t right) {
  if (right == 0)
    return {0, 0};
  if (right == -1) // The least value would trap.
    return {-static_cast<uint64_t>(left), 0};
  int64_t quotient = left / right;
  int64_t remainder = left % right;
  if (remainder != 0 && (remainder < 0) != (right < 0)) {
    --quotient;
    remainder += right;
  }
  return {static_cast<uint64_t>(quotient), static_cast<uint64_t>(remainder)};
}

uint64_t compute(Opcode opcode, uint64_t left, uint64_t right) {
  auto signedLeft = static_cast<int64_t>(left);
  auto signedRight = static_cast<int64_t>(right);
  switch (opcode) {
  case Opcode::Add:
    return left + right;
  case Opcode::Sub:
    return left - right;
  case Opcode::Mul:
    return left * right;
  case Opcode::FloorDiv:
    return divideDown(signedLeft, signedRight).quotient;
  case Opcode::Mod:
    return divideDown(signedLeft, signedRight).remainder;
  case Opcode::Min:
    return std::min(signedLeft, signedRight);
  case Opcode::Max:
    return std::max(signedLeft, signedRight);
  case Opcode::And:
    return left & right;
  case Opcode::Or:
    return left | right;
  case Opcode::Xor:
    return left ^ right;
  case Opcode::Shl:
    return right < 64 ? left << right : 0;
  case Opcode::Shr:
    return signedLeft >> std::min<uint64_t>(right, 63);
  case Opcode::Less:
    return signedLeft < signedRight;
  case Opcode::Equal:
    return left == right;
  default:
    __builtin_unreachable();
  }
}

} // namespace

std::optional<size_t> PlanWalk::rehearse() { return walk(entry.steps) ? std::optional(peak) : std::nullopt; }

bool PlanWalk::run(Queue &to, StreamStatus *streamStatus, std::span<std::byte> room) {
  queue = &to;
  status = streamStatus;
  scratch = room;
  return walk(entry.steps);
}

uint64_t PlanWalk::takeScratch(int64_t count, uint64_t elementSize, bool zeroed) {
  if (count < 0)
    fail(KERN_ERROR_LAUNCH, "'", entry.name, "' asks for scratch of the negative length ", count);
  size_t start = top;
  uint64_t bytes = 0;
  if (__builtin_mul_overflow(static_cast<uint64_t>(count), elementSize, &bytes) || bytes > PTRDIFF_MAX / 2 ||
      top > PTRDIFF_MAX / 2)
    fail(KERN_ERROR_OUT_OF_MEMORY, "out of memory: '", entry.name, "' asks for ", count, " elements of scratch");
  // Even an empty array takes some, so that a driver can find the buffer of its address.
  top += (std::max<uint64_t>(bytes, 1) + kScratchAlignment - 1) / kScratchAlignment * kScratchAlignment;
  peak = std::max(peak, top);
  if (queue && top > scratch.size())
    fail(KERN_ERROR_LAUNCH, "the scratch of '", entry.name, "' cannot depend on where its scratch lies");
  if (zeroed && queue) {
    if (zerosEnd != start) {
      queueZeros();
      zerosBegin = start;
    }
    zerosEnd = top;
  }
  return reinterpret_cast<uintptr_t>(scratch.data()) + start;
}

void PlanWalk::queueZeros() {
  const uint8_t zero = 0;
  if (zerosBegin != zerosEnd)
    queue->fill(scratch.data() + zerosBegin, {&zero, 1}, zerosEnd - zerosBegin);
  zerosBegin = zerosEnd;
}

bool PlanWalk::walk(std::span<const format::Step> steps) {
  uint64_t *r = registers;
  for (size_t next = 0; next < steps.size();) {
    const format::Step &step = steps[next++];
    switch (step.opcode()) {
    case Opcode::Constant:
      r[step.result()] = step.a() | uint64_t{step.b()} << 32;
      break;
    case Opcode::Copy:
      r[step.result()] = r[step.a()];
      break;
    case Opcode::Select:
      r[step.result()] = r[step.a()] != 0 ? r[step.b()] : r[step.c()];
      break;
    case Opcode::If:
      if (!walk(r[step.a()] != 0 ? steps.subspan(next, step.b()) : steps.subspan(next + step.b(), step.c())))
        return false;
      next += size_t{step.b()} + step.c();
      break;
    case Opcode::For:
      for (int64_t turn = 0, count = static_cast<int64_t>(r[step.a()]); turn < count; ++turn) {
        r[step.result()] = turn;
        if (interruption.isRequested || !walk(steps.subspan(next, step.b())))
          return false;
      }
      next += step.b();
      break;
    case Opcode::Launch:
      if (!queueLaunch(entry.launches[step.a()]))
        return false;
      break;
    case Opcode::Scratch:
      r[step.result()] = takeScratch(static_cast<int64_t>(r[step.a()]), step.b(), step.c() != 0);
      break;
    case Opcode::Release:
      top = std::min<size_t>(top, r[step.a()] - reinterpret_cast<uintptr_t>(scratch.data()));
      break;
    case Opcode::Units:
      r[step.result()] = module.device.backend->computeUnits;
      break;
    case Opcode::Require:
      if (r[step.a()] == 0)
        fail(KERN_ERROR_LAUNCH, describeSite(*module.artifact->site(step.b()), "program", r + step.c()));
      break;
    default:
      r[step.result()] = compute(step.opcode(), r[step.a()], r[step.b()]);
    }
  }
  return true;
}

size_t PlanWalk::checkGroups(const Launch &launch) const {
  const TargetDescription &target = module.device.backend->target;
  if (launch.kernel->groupSize > target.maxGroupSize)
    fail(KERN_ERROR_LAUNCH, "'", entry.name, "' has groups of ", launch.kernel->groupSize,
         " threads, but the device allows ", target.maxGroupSize);
  for (uint32_t extent : launch.extents)
    if (registers[extent] > kMaxGroupCount)
      fail(KERN_ERROR_LAUNCH, "'", entry.name, "' was launched over ", registers[extent],
           " groups along one axis, but the limit is ", kMaxGroupCount);
  auto bytes = static_cast<int64_t>(registers[launch.sharedBytes]);
  if (bytes < 0)
    fail(KERN_ERROR_LAUNCH, "these arguments give a shared array of '", entry.name, "' a negative extent");
  if (static_cast<uint64_t>(bytes) > target.sharedBytes)
    fail(KERN_ERROR_LAUNCH, "'", entry.name, "' needs ", bytes < kManySharedBytes ? "" : "at least ", bytes,
         " bytes of shared memory, but the device gives a group ", target.sharedBytes);
  return bytes;
}

bool PlanWalk::queueLaunch(const Launch &launch) {
  std::array<int64_t, kMaxIndexRank> extents{};
  int64_t total = 1;
  bool empty = false;
  bool overflowed = false;
  for (size_t axis = 0; axis < launch.extents.size(); ++axis) {
    extents[axis] = static_cast<int64_t>(registers[launch.extents[axis]]);
    if (extents[axis] < 0)
      fail(KERN_ERROR_LAUNCH, "'", entry.name, "' launches a kernel with the negative extent ", extents[axis]);
    empty |= extents[axis] == 0;
    overflowed |= __builtin_mul_overflow(total, extents[axis], &total);
  }
  if (empty)
    return true;
  if (overflowed)
    fail(KERN_ERROR_LAUNCH, "'", entry.name, "' was launched over 2^63 indices or more");
  if (launch.kernel->deferred)
    return false;
  size_t sharedBytes = launch.kernel->hasGroups ? checkGroups(launch) : 0;
  if (!queue)
    return true;
  queueZeros();
  uint64_t *words = registers + entry.registerCount;
  for (size_t word = 0; word < launch.words.size(); ++word)
    words[word] = registers[launch.words[word]];
  queue->launch({*module.code, *launch.kernel, extents.data(), words, status, sharedBytes, interruption});
  return true;
}

} // namespace kern::runtime
