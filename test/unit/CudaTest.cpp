// The CUDA driver, against a mock of NVIDIA's library. This checks the calls that kern makes; no GPU runs them.
#include "MockCuda.h"
#include "Support.h"

namespace kern::test {
namespace {

using mock::state;
using testing::ElementsAre;

Spec ptx(size_t rank, uint32_t width = 4, std::vector<ParameterSpec> parameters = {}) {
  Spec spec = singleLaunch(rank, std::move(parameters));
  spec.kind = "cuda";
  spec.architecture = "sm_80";
  spec.code = ".version 8.0 .entry callBack";
  spec.kernels[0].width = width;
  spec.sites = {{{"at ", ""}, {Scalar::I64}}};
  state().parameterCount = 2 * rank + spec.kernels[0].wordCount;
  return spec;
}

class Cuda : public testing::Test {
protected:
  Cuda() {
    state().kernel = [this](const mock::Launch &launch) { launches.push_back(launch); };
  }
  void TearDown() override {
    EXPECT_EQ(state().liveHandles, 0);
    EXPECT_EQ(state().currentContexts, 0);
  }

  void run(const Spec &spec, const std::vector<int64_t> &extents) {
    launches.clear();
    Loaded kernel(spec, "cuda");
    must(kernel.launch(extents));
  }

  std::vector<mock::Launch> launches;
};

TEST_F(Cuda, FindsEachCardWithoutMakingAContext) {
  int contexts = state().retainedContexts;
  unsetenv("KERN_DEVICE");
  EXPECT_EQ(findDevice(nullptr), findDevice("cuda:0"));
  EXPECT_STREQ(kern_device_target(findDevice("cuda")), "sm_90");
  EXPECT_STREQ(kern_device_target(findDevice("cuda:1")), "sm_75");
  EXPECT_STREQ(kern_device_describe(findDevice("cuda"))->model, "Mock GPU");
  EXPECT_EQ(kern_device_describe(findDevice("cuda"))->compute_units, 132U);
  kern_device *device = nullptr;
  EXPECT_TRUE(failsWith(kern_device_find("cuda:2", &device), KERN_ERROR_DEVICE, "has 2 devices"));
  EXPECT_EQ(state().retainedContexts, contexts);
}

TEST_F(Cuda, ReportsTheCardsOwnLimitsAndMemory) {
  const kern_device_info &info = *kern_device_describe(findDevice("cuda"));
  EXPECT_EQ(info.warp_size, 32U);
  EXPECT_EQ(info.max_group_size, 1024U);
  EXPECT_EQ(info.shared_bytes, 200'000U);
  EXPECT_FALSE(info.shares_host_memory);
  std::array<uint64_t, 3> bytes{};
  must(kern_device_memory(findDevice("cuda"), &bytes[0], &bytes[1], &bytes[2]));
  EXPECT_THAT(bytes, ElementsAre(0, 1 << 19, 1 << 20));
}

TEST_F(Cuda, ADriverThatDoesNotStartLeavesTheCpuAsTheDefault) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto report = [] {
    state().initResult = 100;
    unsetenv("KERN_DEVICE");
    size_t count = 0;
    kern_device_count("cuda", &count);
    std::fprintf(stderr, "%s; %s", kern_last_error(), kern_device_describe(findDevice(nullptr))->id);
    std::_Exit(0);
  };
  EXPECT_EXIT(report(), testing::ExitedWithCode(0),
              "'cuda' is absent: CUDA failed to start: the mock says no.*; cpu:0");
}

TEST_F(Cuda, RefusesCodeThatDoesNotSuit) {
  Spec spec = ptx(1);
  EXPECT_EQ(tryLoad(spec, "cuda"), KERN_OK);
  EXPECT_EQ(state().ptx, spec.code);
  EXPECT_TRUE(failsWith(tryLoad(spec, "cuda:1"), KERN_ERROR_ARTIFACT, "(sm_80), but the device is cuda:1 (sm_75)"));
  EXPECT_TRUE(failsWith(tryLoad(singleLaunch(1), "cuda"), KERN_ERROR_ARTIFACT, "cpu (x86-64-v2), but"));
  spec.kernels[0].symbol = "absent";
  EXPECT_TRUE(failsWith(tryLoad(spec, "cuda"), KERN_ERROR_ARTIFACT, "no kernel 'absent'"));
  spec.kernels[0].deferred = true;
  EXPECT_EQ(tryLoad(spec, "cuda"), KERN_OK);
  spec.code = "nonsense";
  EXPECT_TRUE(failsWith(tryLoad(spec, "cuda"), KERN_ERROR_ARTIFACT, "(MOCK_ERROR)\nline 1: no .version"));
}

TEST_F(Cuda, EqualArtifactsShareOneLoadedModule) {
  Loaded first(ptx(1), "cuda");
  Loaded second(ptx(1), "cuda");
  EXPECT_EQ(state().liveModules, 1);
  Loaded other(ptx(2), "cuda");
  first.module.reset();
  EXPECT_EQ(state().liveModules, 2);
  second.module.reset();
  EXPECT_EQ(state().liveModules, 1);
}

TEST_F(Cuda, PassesTheBoxAndThenTheWords) {
  Loaded kernel(ptx(2, 4, {{Scalar::I32}}), "cuda");
  must(kernel.launch({3, 5000}, {signedNumber(-7)}));
  must(kernel.wait());
  ASSERT_EQ(launches.size(), 1U);
  using testing::_;
  EXPECT_THAT(launches[0].parameters, ElementsAre(0, 0, 3, 5000, _, _, 0, _, static_cast<uint64_t>(-7)));
  EXPECT_THAT(launches[0].group, ElementsAre(256, 1, 1));
  EXPECT_THAT(launches[0].grid, ElementsAre(5, 3, 1));

  const int64_t one = 1;
  EXPECT_TRUE(failsWith(kern_launch(makeStream("cuda:1").get(), kernel.module.get(), 0, &one, 1, nullptr, 0),
                        KERN_ERROR_LAUNCH, "loaded on cuda:0, but the stream is on cuda:1"));
}

TEST_F(Cuda, AnExplicitGroupIsOneRowWithItsSharedMemory) {
  Spec spec = ptx(2, 1, {{Scalar::I64}});
  spec.kernels[0].hasGroups = true;
  spec.kernels[0].groupSize = 96;
  spec.launches[0].sharedBytes = spec.launches[0].words.back();
  Loaded kernel(spec, "cuda");
  EXPECT_TRUE(failsWith(kernel.launch({1, 1}, {signedNumber(200'001)}), KERN_ERROR_LAUNCH, "gives a group 200000"));
  EXPECT_TRUE(failsWith(kernel.launch({1, 1}, {signedNumber(-1)}), KERN_ERROR_LAUNCH, "negative"));
  must(kernel.launch({70'000, 3}, {signedNumber(200'000)}));
  must(kernel.wait());
  ASSERT_EQ(launches.size(), 2U);
  EXPECT_THAT(launches[0].group, ElementsAre(96, 1, 1));
  EXPECT_THAT(launches[0].grid, ElementsAre(3, 65'535, 1));
  EXPECT_EQ(launches[0].sharedBytes, 200'000U);
  EXPECT_THAT(launches[1].grid, ElementsAre(3, 4'465, 1));
  EXPECT_EQ(launches[1].parameters[0], 65'535U);

  spec.kernels[0].groupSize = 2048;
  EXPECT_TRUE(failsWith(Loaded(spec, "cuda").launch({1, 1}, {signedNumber(0)}), KERN_ERROR_LAUNCH, "allows 1024"));
}

TEST_F(Cuda, GroupsFitNarrowAxes) {
  run(ptx(2), {1000, 7});
  EXPECT_THAT(launches.at(0).group, ElementsAre(2, 128, 1));
  run(ptx(3), {1000, 1, 1});
  EXPECT_THAT(launches.at(0).group, ElementsAre(1, 1, 64));
  run(ptx(3, 1), {9, 4, 16});
  EXPECT_THAT(launches.at(0).group, ElementsAre(16, 4, 4));
}

TEST_F(Cuda, GridsPastTheLimitsAreSplit) {
  const std::vector<std::pair<std::vector<int64_t>, size_t>> cases = {
      {{1}, 1},          {{(int64_t{1} << 42) + 1}, 3}, {{65535, 1024}, 1},        {{65536, 1024}, 2},
      {{1 << 26, 1}, 5}, {{1 << 23, 1, 1}, 3},          {{70000, 140000, 1025}, 6}};
  for (const auto &[extents, count] : cases) {
    SCOPED_TRACE(testing::PrintToString(extents));
    size_t rank = extents.size();
    run(ptx(rank), extents);
    EXPECT_EQ(launches.size(), count);
    uint64_t covered = 0;
    for (const mock::Launch &launch : launches) {
      const auto &box = launch.parameters;
      uint64_t volume = 1;
      for (size_t axis = 0; axis < rank; ++axis) {
        size_t xyz = rank - 1 - axis;
        uint64_t tile = uint64_t{launch.group[xyz]} * (xyz == 0 ? 4 : 1);
        uint64_t length = box[rank + axis] - box[axis];
        EXPECT_EQ(launch.grid[xyz], (length + tile - 1) / tile);
        EXPECT_LE(box[rank + axis], static_cast<uint64_t>(extents[axis]));
        volume *= length;
      }
      EXPECT_EQ(box[rank - 1] % 4, 0U);
      covered += volume;
      for (const mock::Launch *other = launches.data(); other != &launch; ++other) {
        bool apart = false;
        for (size_t axis = 0; axis < rank; ++axis)
          apart |= other->parameters[rank + axis] <= box[axis] || box[rank + axis] <= other->parameters[axis];
        EXPECT_TRUE(apart);
      }
    }
    uint64_t total = 1;
    for (int64_t extent : extents)
      total *= extent;
    EXPECT_EQ(covered, total);
  }
}

TEST_F(Cuda, FailuresAndLinesReachTheNextWaitAfterTheModuleIsDestroyed) {
  Spec spec = ptx(1);
  spec.kernels[0].prints = true;
  state().kernel = [](const mock::Launch &launch) {
    EXPECT_EQ(state().liveModules, 1);
    printAt(&launch.parameters[2], 0, {launch.parameters[1]});
    failAt(&launch.parameters[2], 0, {launch.parameters[1]});
  };
  Loaded kernel(spec, "cuda");
  kernel.capturePrints();
  must(kernel.launch({5}));
  EXPECT_TRUE(failsWith(kernel.wait(), KERN_ERROR_KERNEL, "'k': at 5"));
  EXPECT_EQ(kernel.wait(), KERN_OK);
  must(kernel.launch({6}));
  kernel.module.reset();
  EXPECT_TRUE(failsWith(kernel.wait(), KERN_ERROR_KERNEL, "'k': at 6"));
  EXPECT_EQ(kernel.printed, "at 5\nat 6\n");
  EXPECT_EQ(state().liveModules, 0);
}

TEST_F(Cuda, CopiesAndFillsAreDoneWithHostMemoryOnReturn) {
  auto stream = makeStream("cuda");
  auto buffer = makeBuffer("cuda", 64);
  auto *address = static_cast<char *>(kern_buffer_address(buffer.get()));
  for (const std::string pattern : {"a", "ab", "abc", "abcd", "abcdefgh"})
    for (size_t offset : {0, 1}) {
      std::string host(64, '.');
      std::string expected = host;
      must(kern_copy_to_device(stream.get(), address, host.data(), host.size()));
      host.replace(0, pattern.size(), pattern);
      must(kern_fill(stream.get(), address + offset, host.data(), pattern.size(), 7));
      std::ranges::fill(host, '?');
      must(kern_copy_to_host(stream.get(), host.data(), address, host.size()));
      for (size_t index = 0; index < 7; ++index)
        expected.replace(offset + index * pattern.size(), pattern.size(), pattern);
      EXPECT_EQ(host, expected);
    }
}

TEST_F(Cuda, DestroyingABufferWaitsForQueuedWork) {
  Loaded kernel(ptx(1), "cuda");
  auto buffer = makeBuffer("cuda", 0);
  must(kernel.launch({1}));
  EXPECT_EQ(launches.size(), 0U);
  buffer.reset();
  EXPECT_EQ(launches.size(), 1U);
}

TEST_F(Cuda, ErrorsOfTheDriverKeepTheirKind) {
  kern_buffer *buffer = nullptr;
  EXPECT_TRUE(failsWith(kern_buffer_create(findDevice("cuda"), 1 << 21, &buffer), KERN_ERROR_OUT_OF_MEMORY,
                        "allocate 2097152 bytes"));
  auto stream = makeStream("cuda");
  state().synchronizeResult = 999;
  EXPECT_TRUE(failsWith(kern_stream_synchronize(stream.get()), KERN_ERROR_DEVICE, "error 999"));
  state().synchronizeResult = 0;
}

TEST_F(Cuda, EventsOrderAndTimeStreams) {
  Loaded kernel(ptx(1), "cuda");
  auto start = record(kernel.stream.get());
  must(kernel.launch({1}));
  auto end = record(kernel.stream.get());
  bool done = true;
  must(kern_event_done(end.get(), &done));
  EXPECT_FALSE(done);

  auto other = makeStream("cuda");
  must(kern_stream_wait_event(other.get(), end.get()));
  EXPECT_EQ(launches.size(), 0U);
  must(kern_stream_synchronize(other.get()));
  EXPECT_EQ(launches.size(), 1U);
  double seconds = 0;
  must(kern_event_seconds(start.get(), record(other.get()).get(), &seconds));
  EXPECT_EQ(seconds, 0.5);

  auto cpu = makeStream("cpu");
  must(kernel.launch({1}));
  must(kern_stream_wait_event(cpu.get(), record(kernel.stream.get()).get()));
  EXPECT_EQ(launches.size(), 2U);
  EXPECT_TRUE(failsWith(kern_event_seconds(start.get(), record(cpu.get()).get(), &seconds), KERN_ERROR_DEVICE,
                        "an event of cuda:0 to one of cpu:0"));
}

TEST_F(Cuda, SaysThatItDoesNotSurviveFork) {
  Loaded kernel(ptx(1), "cuda");
  EXPECT_TRUE(
      inChild([&] { return static_cast<bool>(failsWith(kernel.launch({1}), KERN_ERROR_DEVICE, "child of fork")); }));
  EXPECT_EQ(kernel.launch({1}), KERN_OK);
}

} // namespace
} // namespace kern::test
