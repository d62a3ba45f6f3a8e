// kern-run: compiles or loads one kernel or program, runs it on .npy files, and saves the results.
#include "ArgumentList.h"
#include "Npy.h"
#include "Options.h"
#include "kern-c/compiler.h"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdio>

namespace kern::run {
namespace {

/// The compiler has said why already.
struct CompileFailure : std::exception {};

std::string describe(const kern_device *device) {
  const kern_device_info &info = *kern_device_describe(device);
  std::string unit = std::string_view(info.kind) == "cpu" ? " thread" : " compute unit";
  return std::string(info.id) + " (" + info.model + ", " + kern_device_target(device) + ", " +
         std::to_string(info.compute_units) + unit + (info.compute_units == 1 ? ")" : "s)");
}

void listDevices() {
  kern_device *preferred = nullptr;
  if (kern_device_find(nullptr, &preferred) != KERN_OK)
    std::printf("there is no default device: %s\n", kern_last_error());
  for (size_t index = 0; const char *kind = kern_known_kind(index); ++index) {
    size_t count = 0;
    if (kern_device_count(kind, &count) != KERN_OK)
      std::printf("%s\n", kern_last_error());
    for (size_t ordinal = 0; ordinal < count; ++ordinal) {
      kern_device *device = nullptr;
      check(kern_device_find((kind + (":" + std::to_string(ordinal))).c_str(), &device));
      std::printf("%s%s\n", describe(device).c_str(), device == preferred ? ", the default" : "");
    }
  }
}

/// Whether FILE is an artifact rather than IR. Throws if it is plainly neither.
bool isArtifact(const std::string &name, std::string_view bytes) {
  if (bytes.starts_with(kNpyMagic))
    throw Failure(name + ": it is a .npy file, but the first argument must be kern IR or an artifact");
  // UTF-16 and MLIR's bytecode are the compiler's to judge.
  for (std::string_view start : {"\xff\xfe", "\xfe\xff", "ML\xefR"})
    if (bytes.starts_with(start))
      return false;
  // A comment can spell the identifier by chance, but has no NUL before it.
  if (bytes.size() >= 8 && bytes.substr(4, 4) == "KERN" && bytes.substr(0, 4).find('\0') != std::string_view::npos)
    return true;
  if (bytes.substr(0, 8).find('\0') != std::string_view::npos)
    throw Failure(name + ": it is neither kern IR nor an artifact, or it is a damaged artifact");
  return false;
}

class Run {
public:
  explicit Run(const Options &options)
      : options(options), source(readFile(options.file)), precompiled(isArtifact(options.file, source)),
        arguments(options.arguments) {}

  void execute() {
    if (precompiled)
      openPrecompiled();
    // An artifact that does not suit the default device says itself what it runs on.
    std::string name = options.device;
    if (precompiled && name.empty() &&
        (kern_device_find(nullptr, &device) != KERN_OK || !kern_artifact_suits(artifact.get(), device)))
      name = kern_artifact_kind(artifact.get());
    bool isImplied = precompiled && options.device.empty();
    check(kern_device_find(name.c_str(), &device),
          isImplied ? options.file + " was compiled for " + kern_artifact_target(artifact.get()) + ", but " : "");
    check(kern_device_default_stream(device, &stream));

    load(/*deferGeneral=*/true);
    std::vector<kern_argument> values = arguments.upload(device, stream);
    kern_status status = launch(values);
    if (status == KERN_DEFERRED && !precompiled) {
      load(/*deferGeneral=*/false);
      status = launch(values);
    }
    check(status);
    if (std::ferror(stdout))
      throw Failure("cannot write the lines that the kernel printed to stdout");
    arguments.save(stream);
    if (options.time)
      std::printf("device: %s\n%s: %.3f ms\nkernel: %.3f ms\n", describe(device).c_str(),
                  precompiled ? "load" : "compile", 1e3 * loadSeconds, 1e3 * kernelSeconds);
  }

private:
  static std::string spellShape(std::span<const int64_t> shape) {
    std::string text;
    for (int64_t size : shape)
      text += (text.empty() ? "" : ",") + std::to_string(size);
    return text;
  }

  void open(const void *bytes, size_t size) {
    kern_artifact *opened = nullptr;
    check(kern_artifact_open(bytes, size, &opened), options.file + ": ");
    artifact.reset(opened);
    check(kern_artifact_find(opened, options.entry.c_str(), &entry), options.file + ": ");
    if (bool isProgram = kern_artifact_entry(opened, entry)->rank == 0; isProgram != options.isProgram)
      throw Failure(quote(options.entry) + (isProgram ? " is a program; run it with --program"
                                                      : " is a kernel; run it with --kernel and --extent"));
    const kern_entry_info &info = *kern_artifact_entry(opened, entry);
    if (std::span shape(info.group_shape, info.group_shape ? info.rank : 0);
        !shape.empty() && !options.groupShape.empty() && !std::ranges::equal(shape, options.groupShape))
      throw Failure(quote(options.entry) + " has groups of " + spellShape(shape) +
                    ", which --group-size cannot change");
  }

  void openPrecompiled() {
    if (options.fastMath || options.noChecks)
      throw Failure(options.file + " is compiled already, so --fast-math and --no-checks cannot change it");
    open(source.data(), source.size());
    if (!options.groupShape.empty() && !kern_artifact_entry(artifact.get(), entry)->group_shape)
      std::fputs("kern-run: warning: --group-size is ignored, since an artifact keeps its own\n", stderr);
  }

  void compile(bool deferGeneral) {
    if (std::string_view(kern_compiler_version()) != kern_runtime_version())
      throw Failure(std::string("the compiler is of kern ") + kern_compiler_version() +
                    ", but the runtime is of kern " + kern_runtime_version() + "; reinstall kern");
    std::string rank = std::to_string(options.extents.size());
    std::string groupSize = spellShape(options.groupShape);
    std::vector<std::string> types = arguments.types();
    std::vector<kern_option> list = {{"target", kern_device_target(device)},
                                     {options.isProgram ? "program" : "kernel", options.entry.c_str()}};
    if (!options.isProgram)
      list.push_back({"rank", rank.c_str()});
    for (const std::string &type : types)
      list.push_back({"argument", type.c_str()});
    if (deferGeneral)
      list.push_back({"defer-general", "true"});
    if (!options.groupShape.empty())
      list.push_back({"group-size", groupSize.c_str()});
    if (options.fastMath)
      list.push_back({"fast-math", "true"});
    if (options.noChecks)
      list.push_back({"checks", "false"});

    Handle<kern_compilation> compilation(
        kern_compile(source.data(), source.size(), options.file.c_str(), list.data(), list.size()),
        kern_compilation_destroy);
    size_t size = 0;
    const void *output = kern_compilation_output(compilation.get(), &size);
    if (deferGeneral || !output) // The second compilation would repeat the warnings of the first.
      std::fputs(kern_compilation_diagnostics(compilation.get()), stderr);
    if (!output)
      throw CompileFailure();
    open(output, size);
  }

  void load(bool deferGeneral) {
    auto start = std::chrono::steady_clock::now();
    if (!precompiled)
      compile(deferGeneral);
    kern_module *loaded = nullptr;
    check(kern_module_load(device, artifact.get(), &loaded), options.file + ": ");
    module.reset(loaded);
    loadSeconds += std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }

  Handle<kern_event> record() {
    kern_event *event = nullptr;
    check(kern_event_record(stream, &event));
    return {event, kern_event_destroy};
  }

  kern_status launch(std::span<const kern_argument> values) {
    Handle<kern_event> start = record();
    kern_status status = kern_launch(stream, module.get(), entry, options.extents.data(), options.extents.size(),
                                     values.data(), values.size());
    if (status != KERN_OK)
      return status;
    Handle<kern_event> end = record();
    check(kern_stream_synchronize(stream));
    return kern_event_seconds(start.get(), end.get(), &kernelSeconds);
  }

  const Options &options;
  std::string source;
  bool precompiled;
  ArgumentList arguments;
  kern_device *device = nullptr;
  kern_stream *stream = nullptr;
  Handle<kern_artifact> artifact{nullptr, kern_artifact_destroy};
  Handle<kern_module> module{nullptr, kern_module_destroy};
  size_t entry = 0;
  double loadSeconds = 0;
  double kernelSeconds = 0;
};

} // namespace
} // namespace kern::run

int main(int argc, char **argv) {
  using namespace kern::run;
  // A write that fails must be an error, not the end of the process, so that temporary files are removed.
  std::signal(SIGXFSZ, SIG_IGN);
  std::signal(SIGPIPE, SIG_IGN);
  try {
    Options options = parseOptions(std::vector<std::string>(argv + 1, argv + argc));
    if (options.help)
      std::fwrite(helpText().data(), 1, helpText().size(), stdout);
    else if (options.listDevices)
      listDevices();
    else
      Run(options).execute();
    if (std::fflush(stdout) != 0 || std::ferror(stdout))
      throw Failure("cannot write to stdout");
    return 0;
  } catch (const UsageFailure &failure) {
    std::fprintf(stderr, "kern-run: error: %s\nTry 'kern-run --help'.\n", failure.what());
    return 2;
  } catch (const CompileFailure &) {
    return 1;
  } catch (const std::bad_alloc &) {
    std::fputs("kern-run: error: the host is out of memory\n", stderr);
  } catch (const std::exception &failure) {
    std::fprintf(stderr, "kern-run: error: %s\n", failure.what());
  }
  return 1;
}
