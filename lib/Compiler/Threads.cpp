// The threads on which the compiler runs. LLVM and lld have global locks, which must not be held when a process forks.
#include "kern/Compiler/Compiler.h"

#include <pthread.h>

/// Compilations are its readers. A waiting fork goes before new ones, or it might wait for ever.
static pthread_rwlock_t forkLock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

[[gnu::constructor]] static void guardFork() {
  pthread_atfork([] { pthread_rwlock_wrlock(&forkLock); }, [] { pthread_rwlock_unlock(&forkLock); },
                 [] { forkLock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP; });
}

bool kern::runOnLargeStack(llvm::function_ref<void()> work) {
  // Only the pages that are touched take memory.
  constexpr unsigned kStackBytes = 256 << 20;
  static thread_local bool isOnLargeStack = false;
  if (isOnLargeStack)
    return work(), true;
  auto start = [](void *argument) -> void * {
    isOnLargeStack = true;
    (*static_cast<llvm::function_ref<void()> *>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kStackBytes);
  pthread_rwlock_rdlock(&forkLock);
  pthread_t thread{};
  bool hasRun = pthread_create(&thread, &attributes, start, &work) == 0 && pthread_join(thread, nullptr) == 0;
  pthread_rwlock_unlock(&forkLock);
  pthread_attr_destroy(&attributes);
  return hasRun;
}
