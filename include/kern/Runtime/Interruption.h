// Ending a CPU kernel from outside. Kernels hold no lock and own no memory, so a signal can make their threads jump out
// of them, and no loop has to poll.
#pragma once

#include "kern/ABI/Launch.h"

#include <atomic>

namespace kern::runtime {

/// One for each stream.
class Interruption {
public:
  /// A signal handler may call it.
  void request() noexcept;

  /// Runs the kernel until it ends, or is interrupted.
  void call(CpuKernel kernel, const int64_t *box, const uint64_t *words) const;

  /// The stream clears it at the start of each launch.
  std::atomic<bool> isRequested = false;
};

/// What threads that run kernels must not block.
int interruptionSignal();

} // namespace kern::runtime
