// From a launch as the user asks for it to launches of kernels. Nothing here allocates unless it fails.
#pragma once

#include "kern/Runtime/Device.h"

namespace kern::runtime {

/// Checks the extents and arguments against `entry`, and writes their words to the registers after the stream's.
void bindArguments(const Entry &entry, std::span<const int64_t> extents, std::span<const kern_argument> arguments,
                   uint64_t *registers);

/// One walk over an entry's plan.
class PlanWalk {
public:
  /// `registers` has room for Entry::registerCount words, and then for Entry::maxWordCount.
  PlanWalk(const Module &module, const Entry &entry, uint64_t *registers, const Interruption &interruption)
      : module(module), entry(entry), registers(registers), interruption(interruption) {}

  /// Queues nothing, but fails as `run` would. Gives the bytes of scratch that it needs, or none if it would stop.
  [[nodiscard]] std::optional<size_t> rehearse();

  /// False if it stopped at a deferred kernel, or in a loop that was interrupted.
  [[nodiscard]] bool run(Queue &to, StreamStatus *streamStatus, std::span<std::byte> room);

private:
  [[nodiscard]] bool walk(std::span<const format::Step> steps);
  [[nodiscard]] bool queueLaunch(const Launch &launch);
  /// Gives the bytes of shared memory.
  [[nodiscard]] size_t checkGroups(const Launch &launch) const;
  uint64_t takeScratch(int64_t count, uint64_t elementSize, bool zeroed);
  void queueZeros();

  const Module &module;
  const Entry &entry;
  uint64_t *registers;
  const Interruption &interruption;
  Queue *queue = nullptr; ///< Null in a rehearsal.
  StreamStatus *status = nullptr;

  std::span<std::byte> scratch;
  /// These are offsets in the scratch: the end of what is taken, the most that it has been, and what must be zeroed
  /// before the next launch. Neighbouring arrays so share one fill.
  size_t top = 0;
  size_t peak = 0;
  size_t zerosBegin = 0;
  size_t zerosEnd = 0;
};

} // namespace kern::runtime
