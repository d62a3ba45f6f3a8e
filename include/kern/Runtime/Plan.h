// From a launch as the user asks for it to launches of kernels. Nothing here allocates unless it fails.
#pragma once

#include "kern/Runtime/Driver.h"

namespace kern::runtime {

/// Checks the extents and arguments against `entry`, and writes their words to the registers after the stream's.
void bindArguments(const Entry &entry, std::span<const int64_t> extents, std::span<const kern_argument> arguments,
                   uint64_t *registers);

/// One walk over an entry's plan.
struct PlanWalk {
  const Entry &entry;
  const Code &code;
  const TargetDescription &target;
  Queue &queue;
  StreamStatus *status;
  uint64_t *registers; ///< Entry::registerCount of them.
  uint64_t *words;     ///< Room for Entry::maxWordCount.

  /// False if it stopped at a deferred kernel.
  [[nodiscard]] bool run(std::span<const format::Step> steps) const;

private:
  [[nodiscard]] bool queueLaunch(const Launch &launch) const;
  /// Gives the bytes of shared memory.
  [[nodiscard]] size_t checkGroups(const Launch &launch) const;
};

} // namespace kern::runtime
