// Finding devices, and the CPU's memory and events.
#include "Support.h"
#include "kern/ABI/Target.h"

#include <sched.h>

namespace kern::test {
namespace {

kern_status find(const char *name) {
  kern_device *device = nullptr;
  return kern_device_find(name, &device);
}

TEST(Device, TheCpuIsAlwaysThere) {
  kern_device *cpu = findDevice("cpu");
  EXPECT_EQ(findDevice("cpu:0"), cpu);
  EXPECT_STREQ(kern_device_describe(cpu)->id, "cpu:0");
  EXPECT_STREQ(kern_device_describe(cpu)->kind, "cpu");
  EXPECT_EQ(kern_device_target(cpu), findTarget("host")->architecture);
  size_t count = 0;
  must(kern_device_count("cpu", &count));
  EXPECT_EQ(count, 1U);
}

TEST(Device, SaysWhyANameGivesNone) {
  for (const char *name : {"tpu", "CPU", "cpu:", "cpu:-1", "cpu:0x", "cpu:99999999999999999999999", ":0"})
    EXPECT_TRUE(failsWith(find(name), KERN_ERROR_DEVICE, "; the names are cpu, cuda, opencl, vulkan, debug")) << name;
  EXPECT_TRUE(failsWith(find("cpu:1"), KERN_ERROR_DEVICE, "'cpu:1' is absent: this machine has 1 device"));
}

TEST(Device, TheEnvironmentChoosesTheDefault) {
  setenv("KERN_DEVICE", "cpu", 1);
  EXPECT_EQ(findDevice(nullptr), findDevice("cpu"));
  setenv("KERN_DEVICE", "tpu", 1);
  EXPECT_TRUE(failsWith(find(""), KERN_ERROR_DEVICE, "KERN_DEVICE: unknown device 'tpu'"));
  EXPECT_EQ(find("cpu"), KERN_OK);
  unsetenv("KERN_DEVICE");
}

/// The count is read once in a process, so each case starts a new one.
void expectThreads(const char *setting, const char *message) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto report = [&] {
    setenv("KERN_NUM_THREADS", setting, 1);
    cpu_set_t mask{};
    CPU_SET(sched_getcpu(), &mask);
    sched_setaffinity(0, sizeof(mask), &mask);
    if (find("cpu") == KERN_OK)
      std::fprintf(stderr, "%u threads", kern_device_describe(findDevice("cpu"))->compute_units);
    else
      std::fputs(kern_last_error(), stderr);
    std::_Exit(0);
  };
  EXPECT_EXIT(report(), testing::ExitedWithCode(0), message);
}

TEST(Device, ThreadsFollowTheAffinityMaskOrTheEnvironment) {
  expectThreads("", "^1 threads");
  expectThreads("7", "^7 threads");
  for (const char *setting : {"0", "-1", "2x", "99999999999"})
    expectThreads(setting, "KERN_NUM_THREADS must be a number from 1 to");
}

TEST(Device, TheDefaultStreamIsSharedAndNeverDestroyed) {
  kern_stream *first = nullptr;
  kern_stream *second = nullptr;
  must(kern_device_default_stream(findDevice("cpu"), &first));
  kern_stream_destroy(first);
  must(kern_device_default_stream(findDevice("cpu"), &second));
  EXPECT_EQ(first, second);
  EXPECT_EQ(kern_stream_synchronize(second), KERN_OK);
}

TEST(Memory, IsAlignedAndHoldsWhatIsCopied) {
  auto stream = makeStream();
  for (size_t size : {0, 1, 1000, (2 << 20) - 1, 2 << 20, (5 << 20) + 3}) {
    auto buffer = makeBuffer("cpu", size);
    void *address = kern_buffer_address(buffer.get());
    EXPECT_EQ(reinterpret_cast<uintptr_t>(address) % 64, 0U);
    std::string in(size, 'a');
    std::string out(size, 'b');
    must(kern_copy_to_device(stream.get(), address, in.data(), size));
    must(kern_copy_to_host(stream.get(), out.data(), address, size));
    EXPECT_TRUE(in == out) << size;
  }
}

TEST(Device, DescribesItsLimitsAndFeatures) {
  kern_device *cpu = findDevice("cpu");
  const kern_device_info &info = *kern_device_describe(cpu);
  EXPECT_TRUE(info.shares_host_memory);
  EXPECT_LE(info.warp_size, info.max_group_size);
  EXPECT_EQ(info.local_bytes, 64U << 10);
  EXPECT_TRUE(kern_device_supports(cpu, "f64"));
  EXPECT_FALSE(kern_device_supports(cpu, "inline_ptx"));
}

TEST(Memory, CountsLiveBuffersButNotPinnedOnes) {
  kern_device *cpu = findDevice("cpu");
  auto used = [&] {
    std::array<uint64_t, 3> bytes{};
    must(kern_device_memory(cpu, &bytes[0], &bytes[1], &bytes[2]));
    EXPECT_GT(bytes[1], 0U);
    EXPECT_LE(bytes[1], bytes[2]);
    return bytes[0];
  };
  uint64_t before = used();
  kern_buffer *buffer = nullptr;
  kern_buffer *pinned = nullptr;
  must(kern_buffer_create(cpu, 1000, &buffer));
  must(kern_buffer_create_pinned(cpu, 500, &pinned));
  static_cast<char *>(kern_buffer_address(pinned))[499] = 1;
  EXPECT_EQ(used(), before + 1000);
  kern_buffer_destroy(buffer);
  kern_buffer_destroy(pinned);
  EXPECT_EQ(used(), before);
}

TEST(Memory, FreshPagesAreKnownToBeZero) {
  for (size_t size : {100, 4 << 20}) {
    kern_buffer *buffer = nullptr;
    must(kern_buffer_create(findDevice("cpu"), size, &buffer));
    EXPECT_EQ(kern_buffer_zeroed(buffer), size > 100);
    kern_buffer_destroy(buffer);
  }
}

TEST(Memory, RunningOutIsAnError) {
  kern_buffer *buffer = nullptr;
  for (size_t size : {size_t{1} << 62, SIZE_MAX - 100, SIZE_MAX})
    EXPECT_TRUE(failsWith(kern_buffer_create(findDevice("cpu"), size, &buffer), KERN_ERROR_OUT_OF_MEMORY,
                          std::to_string(size) + " bytes"));
  EXPECT_EQ(buffer, nullptr);
  EXPECT_NE(makeBuffer("cpu", 8), nullptr);
}

TEST(Memory, FillsWithAnyPatternAndNoFurther) {
  auto stream = makeStream();
  for (std::string pattern : {"a", "aaaa", "ab", "abc", "abcdefgh"})
    for (size_t count : {0, 1, 5, 100003}) {
      std::string expected;
      while (expected.size() < count * pattern.size())
        expected += pattern;
      std::string memory(expected.size() + 1, '.');
      must(kern_fill(stream.get(), memory.data(), pattern.data(), pattern.size(), count));
      EXPECT_TRUE(memory == expected + ".") << pattern << ' ' << count;
    }
  EXPECT_TRUE(
      failsWith(kern_fill(stream.get(), nullptr, "abcd", 4, size_t{1} << 62), KERN_ERROR_LAUNCH, "cannot fill"));
}

TEST(Event, LaterMinusEarlierIsPositive) {
  auto first = makeStream();
  auto second = makeStream();
  auto start = record(first.get());
  must(kern_stream_wait_event(second.get(), start.get()));
  for (auto now = std::chrono::steady_clock::now(); now == std::chrono::steady_clock::now();) {
  }
  auto end = record(second.get());
  first.reset();
  bool done = false;
  double seconds = 0;
  must(kern_event_done(start.get(), &done));
  must(kern_event_seconds(start.get(), end.get(), &seconds));
  EXPECT_TRUE(done);
  EXPECT_GT(seconds, 0);
}

} // namespace
} // namespace kern::test
