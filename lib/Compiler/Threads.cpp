// The threads on which the compiler runs. LLVM and lld have global locks, which must not be held when a process forks.
#include "kern/Compiler/Compiler.h"

#include "llvm/Support/thread.h"

#include <pthread.h>

/// Compilations are its readers. A waiting fork goes before new ones, or it might wait for ever.
static pthread_rwlock_t forkLock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

[[gnu::constructor]] static void guardFork() {
  pthread_atfork([] { pthread_rwlock_wrlock(&forkLock); }, [] { pthread_rwlock_unlock(&forkLock); },
                 [] { forkLock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP; });
}

void kern::runOnLargeStack(llvm::function_ref<void()> work) {
  // Only the pages that are touched take memory.
  constexpr unsigned kStackBytes = 256 << 20;
  pthread_rwlock_rdlock(&forkLock);
  llvm::thread(std::optional(kStackBytes), work).join();
  pthread_rwlock_unlock(&forkLock);
}
