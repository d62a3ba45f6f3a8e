#pragma once

#include <csignal>

namespace kern::runtime {

/// A thread that starts while this lives leaves signals from outside to the program's own threads.
class BlockedSignals {
public:
  /// `wanted` stays open too, unless it is 0.
  explicit BlockedSignals(int wanted = 0) {
    sigset_t blocked;
    sigfillset(&blocked);
    for (int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGPROF})
      sigdelset(&blocked, signal);
    if (wanted != 0)
      sigdelset(&blocked, wanted);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
  }
  BlockedSignals(const BlockedSignals &) = delete;
  BlockedSignals &operator=(const BlockedSignals &) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }

private:
  sigset_t before{};
};

} // namespace kern::runtime
