// libFuzzer's entry points. `--parser=NAME` says what gets the inputs.
#include "Parsers.h"

#include "kern-run/Argument.h"
#include "kern-run/Npy.h"
#include "kern-run/Options.h"
#include "kern/Runtime/Error.h"
#include "kern/Runtime/Reports.h"

#include <iostream>
#include <sstream>

using namespace kern;

void fuzz::require(bool condition, std::string_view what) {
  if (condition)
    return;
  std::cerr << "Fault: " << what << '\n';
  std::abort();
}

static std::span<const uint8_t> asBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t *>(text.data()), text.size()};
}

static void inspectArtifact(std::string_view bytes) {
  fuzz::writeHeader(bytes);
  try {
    runtime::Artifact artifact(asBytes(bytes));
    fuzz::require(artifact.chooseFor(*findTarget("sm_90")) || !artifact.describeTargets().empty(), "it has no target");
    for (uint32_t index = 0; const format::Site *site = artifact.site(index); ++index)
      runtime::describeSite(*site, "kernel", std::vector<uint64_t>(site->values()->size(), -bytes.size()).data());
  } catch (const runtime::Error &error) {
    fuzz::require(*error.what() != 0, "it is refused without a word");
  }
}

/// The checksum would keep every changed body from the code behind it, so the body is also sealed anew.
static void readArtifact(std::string_view bytes) {
  inspectArtifact(bytes);
  flatbuffers::Verifier envelope(asBytes(bytes).data(), bytes.size());
  if (format::VerifyArtifactBuffer(envelope)) {
    const auto *body = format::GetArtifact(bytes.data())->body();
    inspectArtifact(sealArtifact({body->data(), body->size()}));
  }
}

static void readNpy(std::string_view bytes) {
  run::NpyArray array = run::decodeNpy(std::string(bytes));
  fuzz::require(array.data.size() == array.type.byteCount(), "its data do not fill its shape");
  run::NpyArray again = run::decodeNpy(run::encodeNpyHeader(array.type) + array.data);
  fuzz::require(again.data == array.data && again.type.shape == array.type.shape &&
                    again.type.element == array.type.element,
                "it does not come back");
}

/// Each line is a word of the command line.
static void readArguments(std::string_view bytes) {
  std::istringstream lines{std::string(bytes.substr(0, bytes.find('\0')))};
  std::vector<std::string> words;
  for (std::string word; std::getline(lines, word);)
    words.push_back(word);
  for (const std::string &word : run::parseOptions(words).arguments)
    run::parseArgument(word, [](const std::string &path) { return path.size() % 3 == 0; });
}

static void (*parser)(std::string_view);

// NOLINTBEGIN(readability-identifier-naming, readability-non-const-parameter, bugprone-reserved-identifier)

/// LLVM's libraries are not instrumented, so the poison that its headers lay in our code would never be lifted.
extern "C" const char *__asan_default_options() { return "allow_user_poisoning=0"; }
extern "C" const char *__ubsan_default_options() { return "print_stacktrace=1"; }

extern "C" int LLVMFuzzerInitialize(int *count, char ***words) {
  const std::map<std::string_view, decltype(parser)> parsers = {
      {"--parser=syntax", fuzz::readModule}, {"--parser=bytecode", fuzz::readModule},
      {"--parser=artifact", readArtifact},   {"--parser=npy", readNpy},
      {"--parser=arguments", readArguments}, {"--parser=compiler", fuzz::compileModule}};
  for (const char *word : std::span(*words, *count))
    if (parsers.contains(word))
      parser = parsers.at(word);
  fuzz::require(parser != nullptr, "name a parser, as in --parser=npy");
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  try {
    parser({reinterpret_cast<const char *>(bytes), size});
  } catch (const run::Failure &failure) {
    fuzz::require(*failure.what() != 0, "it is refused without a word");
  }
  return 0;
}

// NOLINTEND(readability-identifier-naming, readability-non-const-parameter, bugprone-reserved-identifier)
