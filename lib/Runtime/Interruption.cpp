// Signal handlers walk the list of seats, so it has no lock and never shrinks.
#include "kern/Runtime/Interruption.h"

#include "kern/Runtime/Lock.h"

#include <cerrno>
#include <csetjmp>
#include <csignal>
#include <unistd.h>

namespace kern::runtime {
namespace {

/// A thread that runs kernels. Each has its own cache lines.
struct alignas(128) Seat {
  std::atomic<pid_t> thread = 0;                    ///< 0 if the seat is free.
  std::atomic<const Interruption *> work = nullptr; ///< Null unless the thread is in a kernel.
  sigjmp_buf landing{};
  Seat *next = nullptr;
};

std::atomic<Seat *> seats = nullptr;

Seat &takeSeat() {
  for (Seat *seat = seats; seat; seat = seat->next)
    if (pid_t none = 0; seat->thread.compare_exchange_strong(none, gettid()))
      return *seat;
  auto *seat = new Seat{.thread = gettid(), .next = seats};
  while (!seats.compare_exchange_weak(seat->next, seat)) {
  }
  return *seat;
}

Seat &seatOfThread() {
  thread_local struct Holder {
    Seat &seat = takeSeat();
    uint32_t generation = forkGeneration();
    ~Holder() { seat.thread = 0; }
  } holder;
  if (holder.generation != forkGeneration()) {
    holder.generation = forkGeneration();
    holder.seat.thread = gettid();
  }
  return holder.seat;
}

struct sigaction earlierAction;

void onSignal(int signal, siginfo_t *details, void *context) {
  pid_t self = gettid();
  for (Seat *seat = seats; seat; seat = seat->next)
    if (const Interruption *work = seat->thread == self ? seat->work.load() : nullptr; work && work->isRequested) {
      // As returning would. Whatever wraps this handler, such as a sanitizer, may have blocked more.
      pthread_sigmask(SIG_SETMASK, &static_cast<ucontext_t *>(context)->uc_sigmask, nullptr);
      siglongjmp(seat->landing, 1);
    }
  if ((earlierAction.sa_flags & SA_SIGINFO) != 0)
    earlierAction.sa_sigaction(signal, details, context);
  else if (earlierAction.sa_handler != SIG_DFL && earlierAction.sa_handler != SIG_IGN)
    earlierAction.sa_handler(signal);
}

void installHandler() {
  static std::atomic<bool> isInstalled = false;
  struct sigaction action{};
  action.sa_sigaction = onSignal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  if (!isInstalled.exchange(true))
    sigaction(interruptionSignal(), &action, &earlierAction);
}

} // namespace

/// Few programs use it, and it is ignored by default.
int interruptionSignal() { return SIGURG; }

void Interruption::request() noexcept {
  int savedError = errno;
  isRequested = true;
  for (Seat *seat = seats; seat; seat = seat->next) {
    pid_t thread = seat->thread;
    if (seat->work != this)
      continue;
    installHandler();
    // This thread is then in another handler, which must return first. Returning lifts the block.
    if (thread == gettid()) {
      sigset_t blocked;
      sigemptyset(&blocked);
      sigaddset(&blocked, interruptionSignal());
      pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
    }
    tgkill(getpid(), thread, interruptionSignal());
  }
  errno = savedError;
}

void Interruption::call(CpuKernel kernel, const int64_t *box, const uint64_t *words) const {
  Seat &seat = seatOfThread();
  if (sigsetjmp(seat.landing, 0) == 0) {
    // Either this thread sees the request, or the request sees this thread.
    seat.work = this;
    if (!isRequested)
      kernel(box, words);
  }
  seat.work.store(nullptr, std::memory_order_release);
}

} // namespace kern::runtime
