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

/// The first loop is too long to rehearse. The other is stopped as it runs, before the launch that needs its last turn.
TEST(Interrupt, EndsTheLoopOfAProgramAndAllAfterIt) {
  enum Register : uint8_t { kTurns = kStreamWordCount, kOne, kTwo, kTurn };
  kern_stream *stream = nullptr;
  Loaded program({.code = kernelLibrary(),
                  .rank = 0,
                  .parameters = {{}},
                  .steps = {constant(kOne, 1),
                            constant(kTwo, 2),
                            {Opcode::For, kTurn, kTurns, 1, 0},
                            {Opcode::Launch, 0, 0, 0, 0},
                            {Opcode::Sub, kTurn, kTurn, kTwo, 0},
                            {Opcode::Launch, 0, 1, 0, 0}},
                  .launches = {{0, {kOne}, {}}, {0, {kTurn}, {}}},
                  .kernels = {{}}},
                 [&](const int64_t *, const uint64_t *) { kern_stream_interrupt(stream); });
  stream = program.stream.get();
  {
    std::jthread other([&](const std::stop_token &stop) {
      while (!stop.stop_requested())
        kern_stream_interrupt(stream);
    });
    EXPECT_TRUE(failsWith(program.launch({}, {signedNumber(INT64_MAX)}), KERN_INTERRUPTED, "interrupted"));
  }
  EXPECT_TRUE(failsWith(program.launch({}, {signedNumber(10)}), KERN_INTERRUPTED, "interrupted"));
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
