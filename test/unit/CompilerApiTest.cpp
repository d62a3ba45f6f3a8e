// The compiler's C API. What it compiles is tested through the tools.
#include "kern-c/compiler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <csignal>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace {

using testing::HasSubstr;

constexpr std::string_view kRoots = R"(
kern.kernel @roots[%i](%out) {
  %root = kern.sqrt %i
  kern.store %root, %out[%i]
})";

struct Compiled {
  std::optional<std::string> output;
  std::string diagnostics;
};

Compiled compileRoots(std::vector<kern_option> options) {
  options.insert(options.end(), {{"kernel", "roots"}, {"argument", "!kern.view<?xf64>"}});
  kern_compilation *compilation =
      kern_compile(kRoots.data(), kRoots.size(), "roots.mlir", options.data(), options.size());
  Compiled compiled{.diagnostics = kern_compilation_diagnostics(compilation)};
  size_t size = 0;
  if (const void *bytes = kern_compilation_output(compilation, &size))
    compiled.output.emplace(static_cast<const char *>(bytes), size);
  kern_compilation_destroy(compilation);
  return compiled;
}

TEST(CompilerApi, NamesAnOptionThatItDoesNotKnow) {
  Compiled compiled = compileRoots({{"fast-math", "yes"}});
  EXPECT_FALSE(compiled.output);
  EXPECT_THAT(compiled.diagnostics, HasSubstr("'fast-math' with the value 'yes'"));
}

TEST(CompilerApi, GivesADiagnosticForEachBadOption) {
  std::array<kern_option, 2> options = {{{"one", "1"}, {"other", "2"}}};
  kern_compilation *compilation = kern_compile("", 0, "empty.mlir", options.data(), options.size());
  EXPECT_THAT(kern_compilation_diagnostic(compilation, 0)->message, HasSubstr("'one'"));
  EXPECT_NE(kern_compilation_diagnostic(compilation, 1), nullptr);
  kern_compilation_destroy(compilation);
}

TEST(CompilerApi, DefersTheGeneralVariant) {
  EXPECT_THAT(compileRoots({{"emit", "ptx"}}).output, testing::Optional(HasSubstr("roots$general")));
  EXPECT_THAT(compileRoots({{"emit", "ptx"}, {"defer-general", "true"}}).output,
              testing::Optional(testing::AllOf(HasSubstr("roots$fast"), Not(HasSubstr("roots$general")))));
}

TEST(CompilerApi, GivesTheIrAfterAStage) {
  auto after = [](const char *stage) { return compileRoots({{"emit", "ir"}, {"stage", stage}}); };
  EXPECT_THAT(after("generic").output, testing::Optional(HasSubstr("kern.instance")));
  EXPECT_THAT(after("specialize").output, testing::Optional(HasSubstr("kern.kernel @roots[%i: si64]")));
  EXPECT_THAT(after("kern-insert-checks").output, testing::Optional(HasSubstr("roots$fast")));
  EXPECT_THAT(after("gpu").output, testing::Optional(HasSubstr("gpu.func")));
  EXPECT_THAT(after("llvm").output, testing::Optional(HasSubstr("llvm.func")));
  EXPECT_THAT(after("last").diagnostics, HasSubstr("there is no stage 'last'; the stages are generic,"));
}

TEST(CompilerApi, GivesEachTargetsCode) {
  auto codeFor = [](const char *target) { return compileRoots({{"emit", "code"}, {"target", target}}).output; };
  EXPECT_THAT(codeFor("x86-64-v3"), testing::Optional(HasSubstr("vsqrtpd")));
  EXPECT_THAT(codeFor("sm_90"), testing::Optional(HasSubstr(".target sm_90")));
  EXPECT_THAT(codeFor("vulkan"), testing::Optional(testing::StartsWith("\x03\x02\x23\x07")));
  EXPECT_THAT(codeFor("opencl+spirv"), testing::Optional(testing::StartsWith("\x03\x02\x23\x07")));
  EXPECT_THAT(codeFor("opencl"), testing::Optional(HasSubstr("get_local_id")));
}

TEST(CompilerApi, EachLanguageHasItsDefaultTarget) {
  EXPECT_THAT(compileRoots({{"emit", "opencl-c"}}).output, testing::Optional(HasSubstr("get_local_id")));
  EXPECT_THAT(compileRoots({{"emit", "glsl"}}).output, testing::Optional(testing::StartsWith("#version 460\n")));
  EXPECT_THAT(compileRoots({{"emit", "msl"}}).diagnostics, HasSubstr("f64"));
}

constexpr const char *kIntrinsic = R"(
kern.func @root(%x: f64) -> f64 {
  %y = kern.asm "my.root $0, $1;", "=d,d"(%x) : (f64) -> f64
  kern.return %y : f64
})";

TEST(CompilerApi, LibrariesAddIntrinsicsAndRules) {
  const char *rule = R"(kern.remap "kern.sqrt" to @root on "cuda")";
  auto codeFor = [&](const char *target) {
    return compileRoots({{"emit", "code"}, {"target", target}, {"library", rule}, {"library", kIntrinsic}}).output;
  };
  EXPECT_THAT(codeFor("sm_90"), testing::Optional(HasSubstr("my.root")));
  EXPECT_THAT(codeFor("x86-64-v3"), testing::Optional(HasSubstr("vsqrtpd")));
}

TEST(CompilerApi, AFaultInALibraryIsPlacedThere) {
  EXPECT_THAT(compileRoots({{"library", kIntrinsic}, {"library", "\n  nonsense"}}).diagnostics,
              testing::StartsWith("<library 2>:2:3: error: "));
  EXPECT_THAT(compileRoots({{"library", kIntrinsic}, {"library", kIntrinsic}}).diagnostics, HasSubstr("redefinition"));
}

TEST(CompilerApi, OnlyAnArtifactHasSeveralTargets) {
  EXPECT_THAT(compileRoots({{"target", "sm_90,x86-64-v2"}}).output,
              testing::Optional(testing::AllOf(HasSubstr(".target sm_90"), HasSubstr("\x7F"
                                                                                     "ELF"))));
  EXPECT_THAT(compileRoots({{"target", "sm_90,sm_75"}, {"emit", "ptx"}}).diagnostics, HasSubstr("only an artifact"));
  EXPECT_THAT(compileRoots({{"target", "sm_90,"}}).diagnostics, HasSubstr("each needs a name"));
  EXPECT_THAT(compileRoots({{"target", "sm_90,abacus"}}).diagnostics, HasSubstr("abacus"));
}

auto compileText(std::string_view source) {
  return std::unique_ptr<kern_compilation, decltype(&kern_compilation_destroy)>(
      kern_compile(source.data(), source.size(), "text.mlir", nullptr, 0), kern_compilation_destroy);
}

TEST(CompilerApi, GivesAnErrorAsDataWithItsCallChain) {
  auto compilation = compileText(R"(
    kern.func @"bits$2"(%x, %mode) { %r = kern.popcount %x loc("helpers.py":8:5) } loc("helpers.py":7:1)
    kern.kernel @k[%i](%v, %mode) {
      %x = kern.load %v[%i]
      kern.call @"bits$2"(%x, %mode) loc("main.py":3:9)
    }
    kern.instance @x = @k[si64](!kern.view<?xf32>, const "fast"))");
  const kern_diagnostic *error = kern_compilation_diagnostic(compilation.get(), 0);
  ASSERT_NE(error, nullptr);
  EXPECT_EQ(kern_compilation_diagnostic(compilation.get(), 1), nullptr);
  EXPECT_EQ(error->severity, KERN_SEVERITY_ERROR);
  EXPECT_THAT(error->message, testing::StartsWith("'popcount' takes integers"));
  EXPECT_STREQ(error->place.file, "helpers.py");
  EXPECT_EQ(error->place.line, 8U);
  EXPECT_EQ(error->place.column, 5U);

  ASSERT_EQ(error->frame_count, 2U);
  EXPECT_STREQ(error->frames[0]->function, "k");
  EXPECT_STREQ(error->frames[0]->place.file, "main.py");
  EXPECT_STREQ(error->frames[0]->parameter_types[0], "View[f32, 1 axis]");
  EXPECT_STREQ(error->frames[1]->function, "bits");
  ASSERT_EQ(error->frames[1]->parameter_count, 2U);
  EXPECT_STREQ(error->frames[1]->parameter_names[1], "mode");
  EXPECT_STREQ(error->frames[1]->parameter_types[1], "'fast'");
}

TEST(CompilerApi, CountsTheCallsThatALongChainLeavesOut) {
  auto compilation = compileText(R"(
    kern.func @down(%n) {
      kern.if %n {
        %one = kern.literal 1
        %less = kern.sub %n, %one
        kern.call @down(%less)
      }
      kern.refuse "the bottom"
    }
    kern.kernel @k[%i](%n) { kern.call @down(%n) }
    kern.instance @x = @k[si64](const 20))");
  const kern_diagnostic *error = kern_compilation_diagnostic(compilation.get(), 0);
  ASSERT_NE(error, nullptr);
  ASSERT_EQ(error->frame_count, 12U);
  EXPECT_EQ(error->frames[5]->omitted, 10U);
  EXPECT_STREQ(error->frames[5]->parameter_types[0], "16");
  EXPECT_STREQ(error->frames[6]->parameter_types[0], "5");
}

TEST(CompilerApi, GivesWhatIsRefusedBeforeParsingAsDataToo) {
  auto compilation = compileText("\xFF\xFEk");
  const kern_diagnostic *error = kern_compilation_diagnostic(compilation.get(), 0);
  ASSERT_NE(error, nullptr);
  EXPECT_STREQ(error->message, "the file is UTF-16; save it as UTF-8");
}

TEST(CompilerApi, LeavesSignalsToTheProgram) {
  struct sigaction action{};
  ASSERT_NE(std::signal(SIGTERM, SIG_DFL), SIG_ERR);
  ASSERT_TRUE(compileRoots({}).output);
  ASSERT_EQ(sigaction(SIGTERM, nullptr, &action), 0);
  EXPECT_EQ(action.sa_handler, SIG_DFL);
}

TEST(CompilerApi, GivesTheSameBytesOnManyThreadsAtOnce) {
  constexpr std::array kTargets = {"host", "sm_90", "vulkan"};
  std::vector<std::future<Compiled>> results;
  results.reserve(8 * kTargets.size());
  for (size_t count = 0; count < results.capacity(); ++count)
    results.push_back(std::async(std::launch::async,
                                 [&, count] { return compileRoots({{"target", kTargets[count % kTargets.size()]}}); }));
  for (size_t count = 0; count < results.size(); ++count) {
    Compiled compiled = results[count].get();
    ASSERT_TRUE(compiled.output) << compiled.diagnostics;
    EXPECT_EQ(compiled.output, compileRoots({{"target", kTargets[count % kTargets.size()]}}).output);
  }
}

} // namespace
