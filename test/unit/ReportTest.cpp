// What the next wait says of kernels that failed or printed.
#include "Support.h"

#include <bit>
#include <cmath>

namespace kern::test {
namespace {

Spec withSite(SiteSpec site) {
  Spec spec = singleLaunch(1);
  spec.kernels[0].prints = true;
  spec.sites = {{{"unused"}}, std::move(site)};
  return spec;
}

const SiteSpec kBounds = {{"index ", " is outside ", ""}, {Scalar::I64, Scalar::U8}};

void failAboveOne(const int64_t *box, const uint64_t *words) {
  if (box[1] > 1)
    failAt(words, 1, {static_cast<uint64_t>(-box[1]), 200});
}

TEST(Failure, TheFirstIsReportedOnceAndTheStreamWorksOn) {
  Loaded kernel(withSite(kBounds), failAboveOne);
  must(kernel.launch({5}));
  must(kernel.launch({6}));
  EXPECT_EQ(kernel.wait(), KERN_ERROR_KERNEL);
  EXPECT_STREQ(kern_last_error(), "k.py:7:3: in kernel 'k': index -5 is outside 200\n  called from main.py:20");
  EXPECT_EQ(kernel.wait(), KERN_OK);
  must(kernel.launch({1}));
  EXPECT_EQ(kernel.wait(), KERN_OK);
  must(kernel.launch({7}));
  char byte = 0;
  EXPECT_TRUE(failsWith(kern_copy_to_host(kernel.stream.get(), &byte, "x", 1), KERN_ERROR_KERNEL, "index -7"));
}

TEST(Failure, StaysOnItsOwnStream) {
  Loaded kernel(withSite(kBounds), failAboveOne);
  must(kernel.launch({5}));
  EXPECT_EQ(kern_stream_synchronize(makeStream().get()), KERN_OK);
  EXPECT_EQ(kernel.wait(), KERN_ERROR_KERNEL);
}

TEST(Failure, NamesTheRightModuleAfterAllAreDestroyed) {
  Loaded older(withSite({{"older"}}), [](const int64_t *, const uint64_t *words) { printAt(words, 1); });
  Loaded newer(withSite({{"newer"}}),
               [](const int64_t *box, const uint64_t *words) { box[1] == 1 ? printAt(words, 1) : failAt(words, 1); });
  newer.capturePrints();
  const int64_t one = 1;
  must(newer.launch({1}));
  must(kern_launch(newer.stream.get(), older.module.get(), 0, &one, 1, nullptr, 0));
  must(newer.launch({2}));
  older.module.reset();
  newer.module.reset();
  EXPECT_TRUE(failsWith(newer.wait(), KERN_ERROR_KERNEL, "'k': newer"));
  EXPECT_EQ(newer.printed, "newer\nolder\n");
}

TEST(Failure, AnOverwrittenRecordOrLogIsSurvived) {
  Loaded kernel(withSite({{"fine"}}), [](const int64_t *box, const uint64_t *words) {
    printAt(words, box[1]);
    failAt(words, box[1]);
  });
  kernel.capturePrints();
  must(kernel.launch({77}));
  EXPECT_TRUE(failsWith(kernel.wait(), KERN_ERROR_KERNEL, "names no place"));
  must(kernel.launch({1}));
  EXPECT_TRUE(failsWith(kernel.wait(), KERN_ERROR_KERNEL, "fine"));
  EXPECT_THAT(kernel.printed, testing::EndsWith("overwritten\nfine\n"));
}

TEST(Failure, DestroyingAStreamKeepsTheLastMessage) {
  Loaded kernel(withSite(kBounds), failAboveOne);
  must(kernel.launch({5}));
  kern_status status = kernel.launch({-1});
  kernel.stream.reset();
  EXPECT_TRUE(failsWith(status, KERN_ERROR_LAUNCH, "negative extent"));
}

std::string print(Scalar scalar, uint64_t word) {
  Loaded kernel(withSite({{"", ""}, {scalar}}),
                [&](const int64_t *, const uint64_t *words) { printAt(words, 1, {word}); });
  kernel.capturePrints();
  must(kernel.launch({1}));
  must(kernel.wait());
  return kernel.printed.substr(0, kernel.printed.size() - 1);
}

TEST(Print, NumbersLookAsInPython) {
  EXPECT_EQ(print(Scalar::Bool, 1), "True");
  EXPECT_EQ(print(Scalar::Bool, 0), "False");
  EXPECT_EQ(print(Scalar::I8, -128), "-128");
  EXPECT_EQ(print(Scalar::U64, UINT64_MAX), "18446744073709551615");
  for (const char *text : {"0.0", "-0.0", "2.5", "0.1", "100.0", "0.0002", "1e-05", "-1.5e-07", "1e+16", "1e+20",
                           "999999.0", "123456.7", "inf", "-inf", "nan"}) {
    EXPECT_EQ(print(Scalar::F64, std::bit_cast<uint64_t>(std::strtod(text, nullptr))), text);
    EXPECT_EQ(print(Scalar::F32, std::bit_cast<uint32_t>(std::strtof(text, nullptr))), text);
  }
  EXPECT_EQ(print(Scalar::F64, std::bit_cast<uint64_t>(0.1 + 0.2)), "0.30000000000000004");
  EXPECT_EQ(print(Scalar::F64, std::bit_cast<uint64_t>(1e15)), "1000000000000000.0");
  EXPECT_EQ(print(Scalar::F32, std::bit_cast<uint32_t>(1e6F)), "1e+06");
  EXPECT_EQ(print(Scalar::F64, 1), "5e-324");
  EXPECT_EQ(print(Scalar::F32, 1), "1e-45");
  EXPECT_EQ(print(Scalar::F32, 0xffc00000), "nan");
  for (auto [bits, text] : {std::pair{0x2e66, "0.1"},
                            {0x3c01, "1.001"},
                            {0x7bff, "6.55e+04"},
                            {0x0001, "6e-08"},
                            {0x8000, "-0.0"},
                            {0xfc00, "-inf"},
                            {0x2400, "0.01563"}})
    EXPECT_EQ(print(Scalar::F16, bits), text);
}

TEST(Print, GoesToStdoutAtTheNextWaitAndOnlyOnce) {
  Loaded kernel(withSite({{"100% {} of ", " é"}, {Scalar::I64}}),
                [](const int64_t *box, const uint64_t *words) { printAt(words, 1, {static_cast<uint64_t>(box[1])}); });
  testing::internal::CaptureStdout();
  must(kernel.launch({3}));
  must(kernel.launch({4}));
  std::fputs("before\n", stdout);
  must(kernel.wait());
  must(kernel.wait());
  must(kernel.launch({5}));
  kernel.stream.reset();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "before\n100% {} of 3 é\n100% {} of 4 é\n100% {} of 5 é\n");
}

TEST(Print, SaysWhenLinesWereLost) {
  Loaded kernel(withSite({{"x"}}), [](const int64_t *box, const uint64_t *words) {
    for (int64_t index = box[0]; index < box[1]; ++index)
      printAt(words, 1);
  });
  kernel.capturePrints();
  for (size_t lines : {kLogCapacity + 1, kLogCapacity, size_t{2}}) {
    kernel.printed.clear();
    must(kernel.launch({static_cast<int64_t>(lines)}));
    must(kernel.wait());
    EXPECT_EQ(std::ranges::count(kernel.printed, 'x'), static_cast<int64_t>(std::min(lines, kLogCapacity)));
    EXPECT_EQ(kernel.printed.find("lines were lost") != std::string::npos, lines > kLogCapacity);
  }
}

TEST(Print, TheLogExistsOnlyForKernelsThatPrint) {
  uint64_t log = 1;
  Loaded kernel(singleLaunch(1), [&](const int64_t *, const uint64_t *words) { log = words[kLogWord]; });
  must(kernel.launch({1}));
  EXPECT_EQ(log, 0U);
}

TEST(Print, ThePrinterMayUseItsStream) {
  Loaded kernel(withSite({{"x"}}), [](const int64_t *, const uint64_t *words) { printAt(words, 1); });
  auto printer = [](const char *, size_t, void *context) {
    auto &loaded = *static_cast<Loaded *>(context);
    loaded.printed = loaded.wait() == KERN_OK ? "waited" : "failed";
  };
  kern_stream_set_printer(kernel.stream.get(), printer, &kernel);
  must(kernel.launch({1}));
  must(kernel.wait());
  EXPECT_EQ(kernel.printed, "waited");
}

} // namespace
} // namespace kern::test
