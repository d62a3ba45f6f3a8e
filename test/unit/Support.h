// Makes artifacts by hand, and runs them through the C API.
#pragma once

#include "kern-c/runtime.h"
#include "kern/ABI/Artifact.h"
#include "kern/ABI/Launch.h"

#include <functional>
#include <gmock/gmock.h>
#include <memory>

namespace kern::test {

using format::Opcode;
using format::Scalar;
using format::Step;

// Plain forms of the tables in Artifact.fbs.

struct ParameterSpec {
  Scalar scalar = Scalar::I64;
  bool isView = false;
  uint64_t elementSize = 0;
  uint64_t alignment = 0;
  std::vector<int64_t> extents;
  std::vector<int64_t> strides;
  bool contiguous = false;
  bool written = false;
};

struct KernelSpec {
  std::string symbol = "callBack";
  uint8_t rank = 1;
  uint32_t wordCount = 0;
  uint32_t groupSize = 256;
  uint32_t width = 1;
  uint32_t cost = 1;
  bool prints = false;
  bool deferred = false;
  bool hasGroups = false;
  uint64_t frameBytes = 0;
};

struct LaunchSpec {
  uint32_t kernel = 0;
  std::vector<uint32_t> extents;
  std::vector<uint32_t> words;
  uint32_t sharedBytes = 0;
};

/// In kernel "k", at "k.py:7:3", called from "main.py:20".
struct SiteSpec {
  std::vector<std::string> pieces;
  std::vector<Scalar> values;
};

/// An artifact with one entry, called "k". Its parameters are called p0, p1 and so on, and each is spelled "T".
struct Spec {
  std::string kind = "cpu";
  std::string architecture = "x86-64-v2";
  std::string code;
  uint8_t rank = 1;
  std::vector<ParameterSpec> parameters;
  uint32_t registerCount = 64;
  std::vector<Step> steps;
  std::vector<LaunchSpec> launches;
  std::vector<KernelSpec> kernels;
  std::vector<SiteSpec> sites;
  std::string version = kern_runtime_version();

  [[nodiscard]] std::string build() const;
};

/// The bytes of one build of Kernels.c.
const std::string &kernelLibrary(int edition = 1);

/// One launch of one kernel, whose words are the stream's and then the parameters'.
Spec singleLaunch(uint8_t rank, std::vector<ParameterSpec> parameters = {});

inline Step constant(uint32_t result, uint64_t value) {
  return {Opcode::Constant, result, static_cast<uint32_t>(value), static_cast<uint32_t>(value >> 32), 0};
}

inline kern_argument signedNumber(int64_t value) { return {KERN_ARGUMENT_SIGNED, {.i64 = value}}; }
inline kern_argument unsignedNumber(uint64_t value) { return {KERN_ARGUMENT_UNSIGNED, {.u64 = value}}; }
inline kern_argument floatNumber(double value) { return {KERN_ARGUMENT_FLOAT, {.f64 = value}}; }
inline kern_argument view(const kern_view &value) { return {KERN_ARGUMENT_VIEW, {.view = value}}; }

/// Throws the runtime's message unless `status` is KERN_OK.
void must(kern_status status);

/// Whether `status` is `expected`, with `text` in the message.
testing::AssertionResult failsWith(kern_status status, kern_status expected, std::string_view text);

kern_device *findDevice(const char *name);

template <typename Object>
using Handle = std::unique_ptr<Object, void (*)(Object *)>;

Handle<kern_stream> makeStream(const char *device = "cpu");
Handle<kern_event> record(kern_stream *stream);
Handle<kern_buffer> makeBuffer(const char *device, size_t size);

/// Opens `spec`, and loads it on `device` if that is not null.
kern_status tryLoad(const Spec &spec, const char *device, kern_module **module = nullptr);

/// A module with a stream of its own.
class Loaded {
public:
  using Body = std::function<void(const int64_t *box, const uint64_t *words)>;

  explicit Loaded(const Spec &spec, const char *device = "cpu");
  /// On the CPU, with `body` in place of every kernel. It takes the two last registers.
  Loaded(Spec spec, Body body);

  kern_status launch(const std::vector<int64_t> &extents, const std::vector<kern_argument> &arguments = {}) const;
  [[nodiscard]] kern_status wait() const { return kern_stream_synchronize(stream.get()); }

  /// Sends the stream's lines to `printed`.
  void capturePrints();

private:
  void load(const Spec &spec, const char *device);

  Body body;

public:
  std::string printed;
  Handle<kern_stream> stream;
  Handle<kern_module> module{nullptr, kern_module_destroy};
};

// What compiled kernels do to fail and to print. `words` starts with the stream's.
void failAt(const uint64_t *words, uint32_t site, std::initializer_list<uint64_t> values = {});
void printAt(const uint64_t *words, uint32_t site, std::initializer_list<uint64_t> values = {});

/// Runs `body` in a child of fork, and gives whether it returned true.
bool inChild(const std::function<bool()> &body);

} // namespace kern::test
