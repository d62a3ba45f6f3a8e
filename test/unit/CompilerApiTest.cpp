// The compiler's C API. What it compiles is tested through the tools.
#include "kern-c/compiler.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <csignal>
#include <future>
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

TEST(CompilerApi, DefersTheGeneralVariant) {
  EXPECT_THAT(compileRoots({{"emit", "ptx"}}).output, testing::Optional(HasSubstr("roots$general")));
  EXPECT_THAT(compileRoots({{"emit", "ptx"}, {"defer-general", "true"}}).output,
              testing::Optional(testing::AllOf(HasSubstr("roots$fast"), Not(HasSubstr("roots$general")))));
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
