// The steps of a plan.
#include "Support.h"

namespace kern::test {
namespace {

using testing::ElementsAre;

// A program of two integers. Its launch reports kOut.
enum Register : uint8_t { kA = kStreamWordCount, kB, kOne, kOut, kI, kJ };

const Step kReport = {Opcode::Launch, 0, 0, 0, 0};

std::vector<int64_t> run(std::vector<Step> steps, int64_t a, int64_t b) {
  steps.insert(steps.begin(), constant(kOne, 1));
  std::vector<int64_t> reports;
  Loaded program({.code = kernelLibrary(),
                  .rank = 0,
                  .parameters = {{}, {}},
                  .steps = steps,
                  .launches = {{0, {kOne}, {kOut}}, {0, {kA}, {kOut}}},
                  .kernels = {{.wordCount = 1}}},
                 [&](const int64_t *, const uint64_t *words) { reports.push_back(words[0]); });
  must(program.launch({}, {signedNumber(a), signedNumber(b)}));
  return reports;
}

TEST(Plan, ArithmeticIsSignedAndWraps) {
  struct Case {
    Opcode opcode;
    int64_t a, b, result;
  };
  const std::vector<Case> cases = {
      {Opcode::Copy, 5, 6, 5},
      {Opcode::Add, INT64_MAX, 1, INT64_MIN},
      {Opcode::Sub, INT64_MIN, 1, INT64_MAX},
      {Opcode::Mul, INT64_MAX, -2, 2},
      {Opcode::FloorDiv, -7, 2, -4},
      {Opcode::FloorDiv, 7, -2, -4},
      {Opcode::FloorDiv, -7, -2, 3},
      {Opcode::FloorDiv, -6, 2, -3},
      {Opcode::FloorDiv, 7, 0, 0},
      {Opcode::FloorDiv, INT64_MIN, -1, INT64_MIN},
      {Opcode::Mod, -7, 2, 1},
      {Opcode::Mod, 7, -2, -1},
      {Opcode::Mod, 7, 0, 0},
      {Opcode::Mod, INT64_MIN, -1, 0},
      {Opcode::Min, -1, 1, -1},
      {Opcode::Max, -1, 1, 1},
      {Opcode::And, 6, 3, 2},
      {Opcode::Or, 6, 3, 7},
      {Opcode::Xor, 6, 3, 5},
      {Opcode::Shl, 3, 2, 12},
      {Opcode::Shl, 3, 64, 0},
      {Opcode::Shr, -8, 2, -2},
      {Opcode::Shr, -8, -1, -1},
      {Opcode::Less, -1, 1, 1},
      {Opcode::Less, 1, 1, 0},
      {Opcode::Equal, 4, 4, 1},
      {Opcode::Equal, 4, 5, 0},
      {Opcode::Select, int64_t{1} << 40, 9, 9},
      {Opcode::Select, 0, 9, 1},
  };
  for (auto [opcode, a, b, result] : cases)
    EXPECT_THAT(run({{opcode, kOut, kA, kB, kOne}, kReport}, a, b), ElementsAre(result))
        << format::EnumNameOpcode(opcode) << ' ' << a << ' ' << b;
}

TEST(Plan, BranchesRunOneSideAndGoOn) {
  std::vector<Step> steps = {{Opcode::If, 0, kA, 1, 2}, constant(kOut, -10), constant(kOut, 20), kReport, kReport};
  EXPECT_THAT(run(steps, 1, 0), ElementsAre(-10));
  EXPECT_THAT(run(steps, 0, 0), ElementsAre(20, 20));
}

TEST(Plan, LoopsNestAndMayRunNoTurn) {
  std::vector<Step> steps = {{Opcode::For, kI, kA, 3, 0},
                             {Opcode::For, kJ, kB, 2, 0},
                             {Opcode::Sub, kOut, kI, kJ, 0},
                             kReport,
                             constant(kOut, 99),
                             kReport};
  EXPECT_THAT(run(steps, 2, 3), ElementsAre(0, -1, -2, 1, 0, -1, 99));
  EXPECT_THAT(run(steps, 2, 0), ElementsAre(99));
  EXPECT_THAT(run(steps, -1, 3), ElementsAre(99));
}

TEST(Plan, SkipsALaunchOverNothingAndRefusesOneOverLess) {
  std::vector<Step> steps = {{Opcode::Launch, 0, 1, 0, 0}};
  EXPECT_EQ(run(steps, 3, 0).size(), 1U);
  EXPECT_EQ(run(steps, 0, 0).size(), 0U);
  EXPECT_THAT([&] { run(steps, -3, 0); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("negative extent -3")));
}

TEST(Plan, RunsNothingIfTheLaunchAfterABranchIsRefused) {
  Spec spec = singleLaunch(1, {{}});
  spec.launches.push_back(spec.launches[0]);
  spec.launches[1].extents = {kStreamWordCount + 1};
  spec.steps = {{Opcode::If, 0, kStreamWordCount + 1, 1, 0}, kReport, {Opcode::Launch, 0, 1, 0, 0}};
  int calls = 0;
  Loaded program(spec, [&](const int64_t *, const uint64_t *) { ++calls; });
  EXPECT_TRUE(failsWith(program.launch({1}, {signedNumber(-3)}), KERN_ERROR_LAUNCH, "negative extent -3"));
  EXPECT_EQ(calls, 0);
}

TEST(Plan, SaysWhenItNeedsADeferredKernel) {
  Spec spec = singleLaunch(1, {{Scalar::Bool}});
  spec.kernels.push_back(spec.kernels[0]);
  spec.kernels[1].symbol = "absent";
  spec.kernels[1].deferred = true;
  spec.launches.push_back(spec.launches[0]);
  spec.launches[1].kernel = 1;
  spec.steps = {{Opcode::If, 0, kStreamWordCount + 1, 1, 1}, kReport, {Opcode::Launch, 0, 1, 0, 0}};
  int calls = 0;
  Loaded kernel(spec, [&](const int64_t *, const uint64_t *) { ++calls; });
  EXPECT_TRUE(failsWith(kernel.launch({4}, {signedNumber(0)}), KERN_DEFERRED, "general variant"));
  EXPECT_EQ(kernel.launch({0}, {signedNumber(0)}), KERN_OK);
  EXPECT_EQ(calls, 0);
  EXPECT_EQ(kernel.launch({4}, {signedNumber(1)}), KERN_OK);
  EXPECT_EQ(calls, 1);
}

} // namespace
} // namespace kern::test
