// kern_stream_interrupt.
#include "Support.h"

#include <atomic>
#include <csignal>
#include <thread>

namespace kern::test {
namespace {

Spec uneven() {
  Spec spec = singleLaunch(1);
  spec.kernels[0].cost = 0;
  spec.kernels[0].prints = true;
  spec.sites = {{{"at ", ""}, {Scalar::I64}}};
  return spec;
}

std::atomic<kern_stream *> interrupted = nullptr;

TEST(Interrupt, EndsALoopThatNeverEnds) {
  struct sigaction action{};
  action.sa_handler = [](int) { kern_stream_interrupt(interrupted); };
  sigaction(SIGUSR1, &action, nullptr);
  std::atomic<bool> spins = false;
  std::atomic<bool> hasStarted = false;
  Loaded kernel(uneven(), [&](const int64_t *box, const uint64_t *words) {
    printAt(words, 0, {static_cast<uint64_t>(box[1])});
    while (spins)
      hasStarted = true;
  });
  kernel.capturePrints();
  interrupted = kernel.stream.get();
  for (bool fromHandler : {false, true, true})
    for (int64_t extent : {1, 1000}) {
      kernel.printed.clear();
      must(kernel.launch({1}));
      spins = true;
      hasStarted = false;
      std::jthread other([&, launcher = pthread_self()] {
        while (!hasStarted)
          std::this_thread::yield();
        if (fromHandler)
          pthread_kill(launcher, SIGUSR1);
        else
          kern_stream_interrupt(kernel.stream.get());
      });
      EXPECT_TRUE(failsWith(kernel.launch({extent}), KERN_INTERRUPTED, "interrupted"));
      other.join();
      spins = false;
      must(kernel.launch({1}));
      must(kernel.wait());
      EXPECT_EQ(kernel.printed, "at 1\nat 1\n");
    }
}

TEST(Interrupt, DoesNothingToAnIdleStream) {
  std::atomic<int64_t> covered = 0;
  Loaded kernel(uneven(), [&](const int64_t *box, const uint64_t *) { covered += box[1] - box[0]; });
  kern_stream_interrupt(kernel.stream.get());
  must(kernel.launch({1000}));
  EXPECT_EQ(covered, 1000);
}

} // namespace
} // namespace kern::test
