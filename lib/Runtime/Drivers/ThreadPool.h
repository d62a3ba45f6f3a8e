// The CPU's persistent threads, which share out a range of work with the thread that calls them.
#pragma once

#include "kern/Runtime/Lock.h"

#include <algorithm>
#include <cstddef>

namespace kern::runtime {

/// A range of units to run, in chunks. Chunks shrink as the range runs out, so that all threads end together.
struct Job {
  /// Runs the units from `begin` to before `end`. False means that no more chunks should be started.
  bool (*run)(const void *context, uint64_t begin, uint64_t end);
  const void *context;
  uint64_t begin;
  uint64_t end; ///< At most 2^63.
  uint64_t minChunk;
  uint64_t maxChunk;
  unsigned chunkShift; ///< Within those bounds, a chunk is what remains shifted right by this.

  [[nodiscard]] uint64_t chunkOf(uint64_t remaining) const {
    return std::min(remaining, std::clamp(remaining >> chunkShift, minChunk, maxChunk));
  }
};

/// Its workers start with the first job, and again in a child of fork. They never end, so it must not be destroyed
/// once it has run a job.
class ThreadPool {
public:
  /// `size` counts the caller.
  explicit ThreadPool(unsigned size) : size(size) {}

  /// Runs the whole job. It does nothing and returns false if it is busy with another, or has no workers.
  bool tryRun(const Job &job);

private:
  class Team;

  unsigned size;
  Lock lock;
  Team *team = nullptr;
};

/// Whether this thread has the stack left that a kernel may need.
bool hasStackForKernels();

/// Calls `function` on a new thread that does, and waits for it.
void callWithStackForKernels(void *(*function)(void *), void *argument);

} // namespace kern::runtime
