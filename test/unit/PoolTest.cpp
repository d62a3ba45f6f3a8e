// The memory pool and the scratch of plans, on the mock of CUDA, whose work runs only when something waits for it.
#include "MockCuda.h"
#include "Support.h"

namespace kern::test {
namespace {

using mock::state;

enum Register : uint8_t { kCount = kStreamWordCount, kOne, kFirst, kSecond };

/// Takes two arrays of `kCount` words, and launches a kernel with their addresses.
Spec withScratch(bool releasesFirst = false) {
  Spec spec{.kind = "cuda",
            .architecture = "sm_80",
            .code = ".version 8.0 .entry callBack",
            .rank = 0,
            .parameters = {{}},
            .steps = {constant(kOne, 1),
                      {Opcode::Scratch, kFirst, kCount, 8, 0},
                      {Opcode::Scratch, kSecond, kCount, 8, 1},
                      {Opcode::Launch, 0, 0, 0, 0}},
            .launches = {{0, {kOne}, {kFirst, kSecond}}},
            .kernels = {{.wordCount = 2}}};
  if (releasesFirst)
    spec.steps.insert(spec.steps.begin() + 2, {Opcode::Release, 0, kFirst, 0, 0});
  return spec;
}

class Pool : public testing::Test {
protected:
  Pool() {
    state().parameterCount = 4;
    state().kernel = [this](const mock::Launch &launch) {
      addresses.emplace_back(launch.parameters[2], launch.parameters[3]);
      EXPECT_EQ(std::exchange(*reinterpret_cast<uint64_t *>(launch.parameters[3]), 7), 0U);
    };
  }
  void TearDown() override {
    kern_device_trim(findDevice("cuda"));
    EXPECT_EQ(used(), 0U);
    EXPECT_EQ(state().liveHandles, 0);
  }

  static uint64_t used() {
    std::array<uint64_t, 3> bytes{};
    must(kern_device_memory(findDevice("cuda"), &bytes[0], &bytes[1], &bytes[2]));
    return bytes[0];
  }

  static Handle<kern_buffer> take(kern_stream *stream, size_t size) {
    kern_buffer *buffer = nullptr;
    must(kern_buffer_create_pooled(stream, size, &buffer));
    return {buffer, kern_buffer_destroy};
  }

  std::vector<std::pair<uint64_t, uint64_t>> addresses;
};

TEST_F(Pool, ARepeatedProgramAllocatesNothingAndWaitsForNothing) {
  Loaded program(withScratch(), "cuda");
  for (int turn = 0; turn < 3; ++turn)
    must(program.launch({}, {signedNumber(33)}));
  EXPECT_EQ(used(), 1024U);
  EXPECT_TRUE(addresses.empty());
  must(program.wait());
  ASSERT_EQ(addresses.size(), 3U);
  EXPECT_EQ(addresses[0].second, addresses[0].first + 512);
  EXPECT_EQ(addresses[2], addresses[0]);
}

TEST_F(Pool, ReleasedScratchIsTakenAgain) {
  Loaded program(withScratch(/*releasesFirst=*/true), "cuda");
  must(program.launch({}, {signedNumber(33)}));
  must(program.wait());
  EXPECT_EQ(addresses.at(0).first, addresses.at(0).second);
  EXPECT_EQ(used(), 512U);
}

TEST_F(Pool, AnotherStreamGetsABlockOnlyOnceItsWorkHasFinished) {
  Loaded first(withScratch(), "cuda");
  Loaded second(withScratch(), "cuda");
  Loaded third(withScratch(), "cuda");
  must(first.launch({}, {signedNumber(1)}));
  must(second.launch({}, {signedNumber(1)}));
  must(first.wait());
  must(third.launch({}, {signedNumber(1)}));
  must(second.wait());
  must(third.wait());
  EXPECT_NE(addresses.at(1), addresses.at(0));
  EXPECT_EQ(addresses.at(2), addresses.at(0));
}

TEST_F(Pool, ADestroyedBufferStaysWithTheWorkOfEveryStream) {
  Loaded busy(withScratch(), "cuda");
  auto stream = makeStream("cuda");
  auto buffer = take(stream.get(), 5000);
  void *address = kern_buffer_address(buffer.get());
  must(busy.launch({}, {signedNumber(1)}));
  buffer.reset();
  EXPECT_TRUE(addresses.empty());
  auto other = take(stream.get(), 5000);
  EXPECT_NE(kern_buffer_address(other.get()), address);
  must(busy.wait());
  EXPECT_EQ(kern_buffer_address(take(stream.get(), 5000).get()), address);
}

TEST_F(Pool, ScratchThatCannotBeHadQueuesNothing) {
  Loaded program(withScratch(), "cuda");
  EXPECT_TRUE(failsWith(program.launch({}, {signedNumber(-1)}), KERN_ERROR_LAUNCH, "negative length -1"));
  EXPECT_TRUE(failsWith(program.launch({}, {signedNumber(1 << 20)}), KERN_ERROR_OUT_OF_MEMORY, "allocate"));
  EXPECT_TRUE(failsWith(program.launch({}, {signedNumber(INT64_MAX)}), KERN_ERROR_OUT_OF_MEMORY, "of scratch"));
  must(program.wait());
  EXPECT_TRUE(addresses.empty());
}

TEST_F(Pool, RunningOutOfMemoryFreesIdleBlocksAndTriesAgain) {
  auto stream = makeStream("cuda");
  take(stream.get(), 600'000);
  EXPECT_GE(used(), 600'000U);
  auto buffer = makeBuffer("cuda", 600'000);
  EXPECT_EQ(used(), 600'000U);
  kern_buffer *second = nullptr;
  EXPECT_TRUE(failsWith(kern_buffer_create(findDevice("cuda"), 600'000, &second), KERN_ERROR_OUT_OF_MEMORY, "600000"));
}

} // namespace
} // namespace kern::test
