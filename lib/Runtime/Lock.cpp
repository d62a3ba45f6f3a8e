// Futexes, and the lock built on them.
#include "kern/Runtime/Lock.h"

#include <climits>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace kern::runtime {
namespace {

std::atomic<uint32_t> generation = 1;

[[gnu::constructor]] void countForks() {
  pthread_atfork(nullptr, nullptr, [] { ++generation; });
}

} // namespace

uint32_t forkGeneration() { return generation.load(std::memory_order_relaxed); }

void sleepWhile(std::atomic<uint32_t> &word, uint32_t value) {
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, value, nullptr, nullptr, 0);
}

void wakeAll(std::atomic<uint32_t> &word) {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, INT_MAX, nullptr, nullptr, 0);
}

bool Lock::try_lock() {
  uint32_t seen = state.load(std::memory_order_relaxed);
  return seen / 2 != forkGeneration() &&
         state.compare_exchange_strong(seen, forkGeneration() * 2, std::memory_order_acquire);
}

void Lock::lock() {
  while (!try_lock()) {
    uint32_t held = forkGeneration() * 2;
    uint32_t contended = held + 1;
    state.compare_exchange_strong(held, contended, std::memory_order_relaxed);
    sleepWhile(state, contended);
  }
}

void Lock::unlock() {
  if (state.exchange(0, std::memory_order_release) % 2 != 0)
    wakeAll(state);
}

} // namespace kern::runtime
