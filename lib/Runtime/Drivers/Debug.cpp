// The debug device. Its memory, copies and events are the CPU's, and its kernels run on the calling thread, in the
// interpreter of libkern-compiler. That library is large, so it is loaded only when the first kernel is.
#include "kern/ABI/Interpreter.h"
#include "kern/Runtime/Cache.h"
#include "kern/Runtime/Device.h"
#include "kern/Runtime/Error.h"

#include <charconv>
#include <cstring>
#include <dlfcn.h>
#include <filesystem>

namespace kern::runtime {
namespace {

constexpr uint64_t kDefaultSeed = 1;

const InterpreterTable &loadInterpreter() {
  void *library = dlopen(compilerPath().c_str(), RTLD_LAZY | RTLD_LOCAL);
  void *symbol = library ? dlsym(library, "kern_interpreter_table") : nullptr;
  if (!symbol)
    fail(KERN_ERROR_DEVICE, "the debug device cannot load its interpreter: ", dlerror());
  const InterpreterTable &table = *reinterpret_cast<decltype(&kern_interpreter_table)>(symbol)();
  if (std::string_view(table.version) != releaseVersion())
    fail(KERN_ERROR_DEVICE, "the debug device needs version ", releaseVersion(), " of ", compilerPath().string(),
         ", not ", table.version);
  return table;
}

TextSink sinkInto(std::string &text) {
  return {[](void *context, const char *data, size_t size) { static_cast<std::string *>(context)->assign(data, size); },
          &text};
}

uint64_t readSeed() {
  const char *text = std::getenv("KERN_DEBUG_SEED");
  if (!text || !*text)
    return kDefaultSeed;
  uint64_t seed = 0;
  const char *end = text + std::strlen(text);
  if (auto [stop, error] = std::from_chars(text, end, seed); error != std::errc() || stop != end)
    fail(KERN_ERROR_DEVICE, "KERN_DEBUG_SEED must be a number from 0 to 2^64 - 1, but is '", text, "'");
  return seed;
}

class DebugCode : public Code {
public:
  explicit DebugCode(const Artifact &artifact) {
    std::string error;
    module = interpreter.load(artifact.code().data(), artifact.code().size(), sinkInto(error));
    if (!module)
      fail(KERN_ERROR_ARTIFACT, "the artifact is damaged: ", error);
  }
  ~DebugCode() override { interpreter.unload(module); }

  const InterpreterTable &interpreter = loadInterpreter();
  InterpretedModule *module;
};

class DebugQueue : public Queue {
public:
  explicit DebugQueue(std::unique_ptr<Queue> host) : host(std::move(host)) {}

  void launch(const Dispatch &dispatch) override {
    if (dispatch.status->failed != 0)
      return;
    const auto &code = static_cast<const DebugCode &>(dispatch.code);
    const Kernel &kernel = dispatch.kernel;
    code.interpreter.run(code.module,
                         {kernel.index, kernel.rank, dispatch.extents, kernel.wordCount, dispatch.words, readSeed(),
                          &dispatch.interruption.isRequested},
                         sinkInto(failure));
  }
  void copyToDevice(void *destination, const void *source, size_t size) override {
    host->copyToDevice(destination, source, size);
  }
  void copyToHost(void *destination, const void *source, size_t size) override {
    host->copyToHost(destination, source, size);
  }
  void fill(void *destination, std::span<const uint8_t> pattern, size_t count) override {
    host->fill(destination, pattern, count);
  }
  std::unique_ptr<Event> record() override { return host->record(); }
  void waitFor(const Event &event) override { host->waitFor(event); }
  void finish() override { host->finish(); }
  std::string takeFailure() override { return std::exchange(failure, {}); }

private:
  std::unique_ptr<Queue> host;
  std::string failure;
};

class DebugBackend : public Backend {
public:
  explicit DebugBackend(TargetDescription description) {
    model = "interpreter";
    target = std::move(description);
    computeUnits = kInterpreterUnits;
    sharesHostMemory = true;
  }

  std::unique_ptr<Memory> allocate(size_t size, Placement placement) override { return host.allocate(size, placement); }
  std::unique_ptr<Code> load(const Artifact &artifact) override { return std::make_unique<DebugCode>(artifact); }
  std::unique_ptr<Queue> createQueue() override { return std::make_unique<DebugQueue>(host.createQueue()); }

private:
  Backend &host = *findDevice("cpu").backend;
};

} // namespace

std::unique_ptr<Backend> makeDebugDevice(TargetDescription target) {
  return std::make_unique<DebugBackend>(std::move(target));
}

Backends findDebugDevices() {
  if (std::error_code error; !std::filesystem::exists(compilerPath(), error))
    fail(KERN_ERROR_DEVICE, "its interpreter is part of the compiler, and there is no ", compilerPath().string());
  Backends devices;
  devices.push_back(makeDebugDevice(findTarget("debug").value()));
  return devices;
}

} // namespace kern::runtime
