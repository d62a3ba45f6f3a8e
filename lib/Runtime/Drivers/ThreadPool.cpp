// Each thread starts on its own contiguous share of a job, and then takes chunks from the shares of the others. So a
// streaming kernel reads long runs, a repeated launch finds its data in the same core's cache, and uneven work or a
// late worker is still balanced. The caller never waits for a worker that has not joined.
#include "ThreadPool.h"

#include "Signals.h"
#include "kern/Runtime/Error.h"
#include "kern/Runtime/Interruption.h"
#include "kern/Runtime/Numbers.h"

#include <chrono>
#include <csignal>
#include <mutex>
#include <pthread.h>
#include <system_error>
#include <unistd.h>
#include <vector>

namespace kern::runtime {
namespace {

using namespace std::chrono_literals;

/// 512 KiB for the kernel, and some for the runtime and signal handlers.
constexpr size_t kKernelStack = 576 << 10;
/// The C library also takes the thread-local storage of every library from this.
constexpr size_t kThreadStack = 8 << 20;
/// Two cache lines, because the hardware prefetches them in pairs.
constexpr size_t kApart = 128;

/// Polls for about as long as a few wake-ups would take. False if `ready` is still false then.
template <typename Ready>
bool spinUntil(const Ready &ready) {
  if (ready())
    return true;
  for (auto start = std::chrono::steady_clock::now();;) {
    for (int turn = 0; turn < 32; ++turn) {
      _mm_pause();
      if (ready())
        return true;
    }
    auto spent = std::chrono::steady_clock::now() - start;
    if (spent > 200us)
      return false;
    if (spent > 20us) // The thread that we wait for may need this core.
      sched_yield();
  }
}

/// Gives 0 or an errno.
int startThread(pthread_t &thread, void *(*function)(void *), void *argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kThreadStack);
  BlockedSignals blocked(interruptionSignal());
  int error = pthread_create(&thread, &attributes, function, argument);
  pthread_attr_destroy(&attributes);
  return error;
}

/// Keeps this thread off one processor for a while. In a virtual machine, Linux often wakes a thread on the processor
/// of its waker, and leaves the two there for milliseconds beside an idle one.
class Avoidance {
public:
  explicit Avoidance(int processor) {
    if (processor < 0 || sched_getaffinity(0, sizeof(allowed), &allowed) != 0)
      return;
    others = allowed;
    CPU_CLR(processor, &others);
    sched_setaffinity(0, sizeof(others), &others); // It refuses an empty set.
  }
  Avoidance(const Avoidance &) = delete;
  Avoidance &operator=(const Avoidance &) = delete;

  /// A set that the user has given meanwhile stays. One that equals this class's own shows on the main thread too.
  ~Avoidance() {
    auto hasOthers = [&](pid_t thread) {
      cpu_set_t now;
      return sched_getaffinity(thread, sizeof(now), &now) == 0 && CPU_EQUAL(&now, &others);
    };
    if (hasOthers(0) && !hasOthers(getpid()))
      sched_setaffinity(0, sizeof(allowed), &allowed);
  }

private:
  cpu_set_t allowed{};
  cpu_set_t others{};
};

struct StackBounds {
  uintptr_t low = 0;
  size_t size = 0;
};

StackBounds findStack() {
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0)
    return {};
  void *low = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &low, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<uintptr_t>(low), size};
}

} // namespace

/// The workers of one process.
class ThreadPool::Team {
public:
  explicit Team(unsigned size) : shares(size) {
    // If the system refuses a thread, the others take its share.
    pthread_t thread{};
    for (unsigned worker = 1; worker < size && startThread(thread, serve, this) == 0; ++worker) {
      pthread_setname_np(thread, "kern worker");
      pthread_detach(thread);
    }
  }

  void run(const Job &next) {
    job = next;
    uint64_t each = (job.end - job.begin + shares.size() - 1) / shares.size();
    uint64_t begin = job.begin;
    for (Share &share : shares) {
      share.next.store(begin, std::memory_order_relaxed);
      share.end = begin = std::min(begin + each, job.end);
    }
    callerProcessor.store(sched_getcpu(), std::memory_order_relaxed);
    members.store(kOpen, std::memory_order_release);
    ++jobCount;
    if (sleepers != 0)
      wakeAll(jobCount);

    work(0);

    members -= kOpen;
    if (spinUntil([&] { return members == 0; }))
      return;
    for (uint32_t seen = members += kAwaited; seen != kAwaited; seen = members)
      sleepWhile(members, seen);
  }

  const uint32_t generation = forkGeneration();

private:
  struct alignas(kApart) Share {
    std::atomic<uint64_t> next;
    uint64_t end;
  };

  static constexpr uint32_t kOpen = 1U << 31;    ///< Workers may join.
  static constexpr uint32_t kAwaited = 1U << 30; ///< The caller sleeps until the last one leaves.

  static void *serve(void *argument) {
    auto &team = *static_cast<Team *>(argument);
    DefaultFloatMode mode;
    size_t home = ++team.started;
    for (uint32_t seen = 0;;) {
      seen = team.awaitJobAfter(seen);
      if (!team.join())
        continue;
      team.work(home);
      if (--team.members == kAwaited)
        wakeAll(team.members);
    }
  }

  uint32_t awaitJobAfter(uint32_t seen) {
    if (!spinUntil([&] { return jobCount != seen; })) {
      Avoidance apart(callerProcessor);
      ++sleepers;
      while (jobCount == seen)
        sleepWhile(jobCount, seen);
      --sleepers;
    }
    return jobCount;
  }

  bool join() {
    for (uint32_t seen = members; (seen & kOpen) != 0;)
      if (members.compare_exchange_weak(seen, seen + 1))
        return true;
    return false;
  }

  void work(size_t home) {
    for (size_t step = 0; step < shares.size(); ++step) {
      Share &share = shares[(home + step) % shares.size()];
      for (uint64_t begin = share.next.load(std::memory_order_relaxed); begin < share.end;) {
        uint64_t end = begin + job.chunkOf(share.end - begin);
        if (!share.next.compare_exchange_weak(begin, end, std::memory_order_relaxed))
          continue;
        if (!job.run(job.context, begin, end))
          return;
        begin = end;
      }
    }
  }

  std::vector<Share> shares;
  std::atomic<size_t> started = 0;
  alignas(kApart) Job job{};
  std::atomic<int> callerProcessor = -1;
  /// Idle workers poll this line.
  alignas(kApart) std::atomic<uint32_t> jobCount = 0;
  std::atomic<uint32_t> sleepers = 0;
  /// The workers inside the job, plus the flags above.
  std::atomic<uint32_t> members = 0;
};

bool ThreadPool::tryRun(const Job &job) {
  if (size < 2)
    return false;
  std::unique_lock held(lock, std::try_to_lock);
  if (!held)
    return false;
  if (team && team->generation != forkGeneration()) {
    delete team;
    team = nullptr;
  }
  if (!team)
    team = new Team(size);
  team->run(job);
  return true;
}

bool hasStackForKernels() {
  thread_local const StackBounds stack = findStack();
  // On a coroutine's stack this is out of range, and nothing says how much is left.
  uintptr_t left = reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) - stack.low;
  return left >= kKernelStack && left <= stack.size;
}

void callWithStackForKernels(void *(*function)(void *), void *argument) {
  pthread_t thread{};
  if (int error = startThread(thread, function, argument))
    fail(KERN_ERROR_OUT_OF_MEMORY, "this thread's stack is too small for a kernel, and no other thread can start: ",
         std::generic_category().message(error));
  pthread_join(thread, nullptr);
}

} // namespace kern::runtime
