// The table of functions through which the runtime drives the debug device, whose interpreter ships with the compiler.
// It is private to the two libraries of one release: the runtime refuses a table of another version.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace kern {

/// The fewest groups that the interpreter keeps resident where they can wait for each other.
inline constexpr unsigned kInterpreterUnits = 4;

/// Receives a message, which is good only during the call.
struct TextSink {
  void (*write)(void *context, const char *text, size_t size);
  void *context;
};

/// The kernels of one artifact, ready to run. Several threads may run them at once.
struct InterpretedModule;

struct InterpretedLaunch {
  uint32_t kernel; ///< Its place in the artifact.
  uint32_t rank;
  const int64_t *extents; ///< `rank` of them, all positive, with a product that fits 63 bits.
  size_t wordCount;
  const uint64_t *words; ///< The stream's words, then every word of the arguments. Launch.h describes them.
  uint64_t seed;
  const std::atomic<bool> *isInterrupted; ///< Once it is set, the launch ends soon, with no failure.
};

struct InterpreterTable {
  /// The release of kern. It stays the first member.
  const char *version;
  /// Takes the code of an artifact. Null, with the reason in `error`, if it is damaged.
  InterpretedModule *(*load)(const uint8_t *code, size_t size, TextSink error);
  void (*unload)(InterpretedModule *module);
  /// Returns when the launch has ended. Asserts and prints report through the stream's words, as on any device; other
  /// faults are described to `fault`. Either kind of failure sets StreamStatus::failed.
  void (*run)(const InterpretedModule *module, const InterpretedLaunch &launch, TextSink fault);
};

} // namespace kern

extern "C" [[gnu::visibility("default")]] const kern::InterpreterTable *kern_interpreter_table();
