// Waiting between threads, in ways that survive fork.
#pragma once

#include <atomic>
#include <cstdint>

namespace kern::runtime {

/// A number, never 0, that differs between a process and each of its ancestors.
uint32_t forkGeneration();

/// Sleeps until woken, unless `word` no longer holds `value`. It may also return for no reason.
void sleepWhile(std::atomic<uint32_t> &word, uint32_t value);
void wakeAll(std::atomic<uint32_t> &word);

/// A mutex that is free in a child of fork, where the thread that held it does not exist. Making fork wait for it
/// instead would stall the parent for as long as a kernel runs.
class Lock {
public:
  bool try_lock(); // NOLINT(readability-identifier-naming): std::unique_lock needs this name.
  void lock();
  void unlock();

private:
  /// Twice the holder's generation, or 0; plus 1 if a thread sleeps on it.
  std::atomic<uint32_t> state = 0;
};

} // namespace kern::runtime
