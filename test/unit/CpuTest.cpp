// How the CPU driver cuts up launches, and what it promises the kernels and the threads that call it.
#include "Support.h"

#include <atomic>
#include <filesystem>
#include <latch>
#include <mutex>
#include <set>
#include <thread>
#include <xmmintrin.h>

namespace kern::test {
namespace {

/// An odd number, and more than one on any machine.
constexpr int kThreads = 3;
const int kIsSet = setenv("KERN_NUM_THREADS", "3", 1);

Spec shaped(size_t rank, uint32_t width, uint32_t cost) {
  Spec spec = singleLaunch(rank);
  spec.kernels[0].width = width;
  spec.kernels[0].cost = cost;
  spec.sites = {{{"stop"}}};
  return spec;
}

/// Checks that the boxes of a launch are well formed, do not overlap, and leave nothing out.
void expectExactCover(const std::vector<int64_t> &extents, uint32_t width, uint32_t cost) {
  SCOPED_TRACE(testing::PrintToString(std::tuple(extents, width, cost)));
  size_t rank = extents.size();
  std::mutex mutex;
  std::vector<std::vector<int64_t>> boxes;
  Loaded kernel(shaped(rank, width, cost), [&](const int64_t *box, const uint64_t *) {
    std::scoped_lock held(mutex);
    boxes.emplace_back(box, box + 2 * rank);
  });
  must(kernel.launch(extents));

  // Each box is one run of indices in C order, so once sorted, each must start where the last ended.
  std::ranges::sort(boxes);
  int64_t covered = 0;
  int64_t total = 1;
  for (int64_t extent : extents)
    total *= extent;
  for (const auto &box : boxes) {
    int64_t first = 0;
    int64_t last = 0;
    int64_t volume = 1;
    for (size_t axis = 0; axis < rank; ++axis) {
      ASSERT_TRUE(0 <= box[axis] && box[axis] < box[rank + axis] && box[rank + axis] <= extents[axis]);
      first = first * extents[axis] + box[axis];
      last = last * extents[axis] + (box[rank + axis] - 1);
      volume *= box[rank + axis] - box[axis];
    }
    ASSERT_EQ(box[rank - 1] % width, 0);
    ASSERT_EQ(first, covered);
    covered += volume;
    ASSERT_EQ(last + 1, covered);
  }
  ASSERT_EQ(covered, total);
}

TEST(Cpu, BoxesCoverAnyShapeOnce) {
  const std::vector<std::vector<int64_t>> shapes = {{1},         {2},         {17},        {100003},
                                                    {1, 100003}, {100003, 1}, {301, 333},  {1, 1, 9999},
                                                    {999, 1, 1}, {1, 999, 2}, {37, 41, 43}};
  for (const auto &shape : shapes)
    for (uint32_t width : {1, 3, 16})
      for (uint32_t cost : {0U, 1U, 100U, UINT32_MAX})
        expectExactCover(shape, width, cost);
}

TEST(Cpu, ExtentsHave64Bits) {
  expectExactCover({(int64_t{1} << 36) + 5}, 16, 1);
  expectExactCover({(int64_t{1} << 33) + 1, 1}, 16, 1);
  expectExactCover({3, 70000, 70001}, 16, 1);
  expectExactCover({INT64_MAX}, UINT32_MAX, 1);
}

TEST(Cpu, ASmallLaunchIsOneCallOnTheCaller) {
  std::vector<std::thread::id> threads;
  Loaded kernel(shaped(2, 16, 10),
                [&](const int64_t *, const uint64_t *) { threads.push_back(std::this_thread::get_id()); });
  must(kernel.launch({10, 100}));
  EXPECT_THAT(threads, testing::ElementsAre(std::this_thread::get_id()));
}

/// Calls `body` on every thread of the pool. No index ends until all have begun, so this hangs if a thread is missing.
void onEveryThread(const std::function<void()> &body) {
  std::latch together(kThreads);
  Loaded kernel(shaped(1, 1, 0), [&](const int64_t *, const uint64_t *) {
    together.arrive_and_wait();
    body();
  });
  must(kernel.launch({kThreads}));
}

TEST(Cpu, SleepingWorkersWakeAndTheCallerWaitsForThem) {
  std::thread::id caller = std::this_thread::get_id();
  for (int round = 0; round < 5; ++round) {
    std::atomic<int> finished = 0;
    onEveryThread([&] {
      if (std::this_thread::get_id() != caller)
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
      ++finished;
    });
    EXPECT_EQ(finished, kThreads);
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

TEST(Cpu, OtherThreadsTakeOverFromOneThatIsStuck) {
  constexpr int64_t kCount = 3000;
  std::atomic<int64_t> finished = 0;
  Loaded kernel(shaped(1, 1, 0), [&](const int64_t *box, const uint64_t *) {
    while (box[0] == 0 && finished != kCount - box[1])
      std::this_thread::yield();
    EXPECT_LE(box[1] - box[0], kCount / 50);
    finished += box[1] - box[0];
  });
  must(kernel.launch({kCount}));
  EXPECT_EQ(finished, kCount);
}

TEST(Cpu, AFailureStopsTheLaunch) {
  for (uint32_t cost : {0, 5}) {
    std::atomic<int> calls = 0;
    Loaded kernel(shaped(1, 16, cost), [&](const int64_t *, const uint64_t *words) {
      ++calls;
      failAt(words, 0);
    });
    must(kernel.launch({INT64_MAX}));
    EXPECT_TRUE(failsWith(kernel.wait(), KERN_ERROR_KERNEL, "stop"));
    EXPECT_LE(calls, kThreads);
  }
}

TEST(Cpu, KernelsRunInTheDefaultFloatModeAndTheCallerKeepsItsOwn) {
  unsigned saved = _mm_getcsr();
  constexpr unsigned kFlushAndRoundDown = 0x1f80 | 0x8040 | 0x2000;
  _mm_setcsr(kFlushAndRoundDown);
  std::atomic<int> inDefaultMode = 0;
  onEveryThread([&] { inDefaultMode += (_mm_getcsr() & ~0x3f) == 0x1f80; });
  uint64_t word = 0;
  Loaded kernel(singleLaunch(1, {{Scalar::F32}}),
                [&](const int64_t *, const uint64_t *words) { word = words[kStreamWordCount]; });
  must(kernel.launch({1}, {floatNumber(0x1.cp-149)}));
  unsigned after = _mm_getcsr();
  _mm_setcsr(saved);
  EXPECT_EQ(inDefaultMode, kThreads);
  EXPECT_EQ(word, 2U);
  EXPECT_EQ(after & ~0x3f, kFlushAndRoundDown);
}

TEST(Cpu, KernelsGetTheirStackEvenFromAThreadWithLittle) {
  static std::atomic<int> finished;
  finished = 0;
  auto run = [](void *) -> void * {
    onEveryThread([] {
      std::array<volatile char, 512 << 10> local;
      for (size_t byte = local.size(); byte > 0; byte -= 1024)
        local[byte - 1] = 1;
      finished += local[1023];
    });
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 128 << 10);
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, run, nullptr), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  EXPECT_EQ(finished, kThreads);
}

TEST(Cpu, ThreadsLaunchAtOnceOnTheirOwnStreamsAndOnAShared) {
  std::atomic<int64_t> total = 0;
  Loaded kernel(shaped(1, 4, 0), [&](const int64_t *box, const uint64_t *) { total += box[1] - box[0]; });
  std::vector<std::jthread> threads(4);
  for (std::jthread &thread : threads)
    thread = std::jthread([&] {
      auto own = makeStream();
      const int64_t extent = 1001;
      for (int round = 0; round < 500; ++round) {
        kern_stream *stream = round % 2 == 0 ? own.get() : kernel.stream.get();
        EXPECT_EQ(kern_launch(stream, kernel.module.get(), 0, &extent, 1, nullptr, 0), KERN_OK);
        EXPECT_EQ(kern_stream_synchronize(stream), KERN_OK);
      }
    });
  threads.clear();
  EXPECT_EQ(total, 4 * 500 * 1001);
}

TEST(Cpu, WorksInAChildForkedWhileAnotherThreadLaunches) {
  std::atomic<bool> blocking = true;
  std::atomic<int64_t> total = 0;
  std::latch inside(kThreads);
  Loaded kernel(shaped(1, 1, 0), [&](const int64_t *box, const uint64_t *) {
    if (blocking)
      inside.count_down();
    while (blocking)
      std::this_thread::yield();
    total += box[1] - box[0];
  });
  std::jthread launcher([&] { EXPECT_EQ(kernel.launch({kThreads}), KERN_OK); });
  inside.wait();
  EXPECT_TRUE(inChild([&] {
    blocking = false;
    onEveryThread([] {});
    return kernel.launch({1000}) == KERN_OK && kernel.wait() == KERN_OK && total == 1000;
  }));
  blocking = false;
}

TEST(Cpu, EachModuleHasItsOwnCodeAndKeepsNoDescriptor) {
  auto descriptors = [] { return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd")); };
  auto before = descriptors();
  std::vector<std::unique_ptr<Loaded>> kept;
  for (int round = 0; round < 30; ++round) {
    Spec spec = singleLaunch(1, {{Scalar::U64}});
    spec.code = kernelLibrary(1 + round % 2);
    spec.kernels[0] = {.symbol = "edition", .wordCount = 1};
    spec.launches[0].words = {kStreamWordCount + 1};
    int edition = 0;
    must(kept.emplace_back(std::make_unique<Loaded>(spec))
             ->launch({1}, {unsignedNumber(reinterpret_cast<uintptr_t>(&edition))}));
    EXPECT_EQ(edition, 1 + round % 2);
    if (round % 3 == 0)
      kept.pop_back();
  }
  EXPECT_EQ(descriptors(), before);
}

} // namespace
} // namespace kern::test
