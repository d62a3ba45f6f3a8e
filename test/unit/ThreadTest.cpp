// Much of the runtime at once, for ThreadSanitizer to watch.
#include "Support.h"

#include <thread>

namespace kern::test {
namespace {

TEST(Threads, LoadAllocateCopyAndWaitAtOnce) {
  Spec spec = singleLaunch(1);
  spec.kernels[0].symbol = "edition";
  spec.kernels[0].wordCount = 1;
  spec.steps.insert(spec.steps.begin(), {constant(20, 1), {Opcode::Scratch, 21, 20, 4, 1}});
  spec.launches[0].words = {21};
  auto shared = makeStream();
  std::vector<std::jthread> threads(4);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      for (int turn = 0; turn < 100; ++turn) {
        Loaded kernel(spec);
        must(kernel.launch({1}));
        kern_buffer *taken = nullptr;
        must(kern_buffer_create_pooled(shared.get(), sizeof(turn), &taken));
        Handle<kern_buffer> buffer(taken, kern_buffer_destroy);
        int copy = -1;
        must(kern_queue_copy_to_device(shared.get(), kern_buffer_address(taken), &turn, sizeof(turn)));
        must(kern_stream_wait_event(kernel.stream.get(), record(shared.get()).get()));
        must(kern_copy_between(kernel.stream.get(), &copy, shared.get(), kern_buffer_address(taken), sizeof(turn)));
        EXPECT_EQ(copy, turn);
        if (turn % 10 == 0)
          kern_device_trim(findDevice("cpu"));
      }
    });
}

} // namespace
} // namespace kern::test
