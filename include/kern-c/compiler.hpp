// The compiler for C++17. compiler.h has the rules and the options.
#ifndef KERN_C_COMPILER_HPP
#define KERN_C_COMPILER_HPP

#include "compiler.h"
#include "runtime.hpp"

namespace kern::api {

/// Names and values.
using Options = std::vector<std::pair<std::string, std::string>>;

/// What one compilation gave, whether it failed or not. Copies share it.
class Compilation {
public:
  Compilation(std::string_view source, const std::string &name, const Options &options = {}) {
    std::vector<kern_option> plain;
    plain.reserve(options.size());
    for (const auto &[option, value] : options)
      plain.push_back({option.c_str(), value.c_str()});
    handle = {kern_compile(source.data(), source.size(), name.c_str(), plain.data(), plain.size()),
              kern_compilation_destroy};
  }

  [[nodiscard]] kern_compilation *get() const { return handle.get(); }

  /// Throws CompileError if compiling failed.
  [[nodiscard]] std::string output() const;

  /// They live as long as this object or a copy.
  [[nodiscard]] std::vector<const kern_diagnostic *> diagnostics() const {
    std::vector<const kern_diagnostic *> all;
    while (const kern_diagnostic *next = kern_compilation_diagnostic(get(), all.size()))
      all.push_back(next);
    return all;
  }

private:
  std::shared_ptr<kern_compilation> handle;
};

/// what() is the diagnostics as text.
class CompileError : public std::runtime_error {
public:
  explicit CompileError(Compilation compilation)
      : std::runtime_error(kern_compilation_diagnostics(compilation.get())), failed(std::move(compilation)) {}
  [[nodiscard]] const Compilation &compilation() const { return failed; }

private:
  Compilation failed;
};

inline std::string Compilation::output() const {
  size_t size = 0;
  const void *bytes = kern_compilation_output(get(), &size);
  if (!bytes)
    throw CompileError(*this);
  return {static_cast<const char *>(bytes), size};
}

/// Compiles for the device's own target, and loads the result.
inline Module compile(Device device, std::string_view source, const std::string &name, Options options = {}) {
  if (std::string compiler = kern_compiler_version(); compiler != kern_runtime_version())
    throw Error(KERN_ERROR_ARTIFACT,
                "libkern-compiler is version " + compiler + ", but libkern-runtime is " + kern_runtime_version());
  options.emplace(options.begin(), "target", device.target());
  return {device, Artifact(Compilation(source, name, options).output())};
}

} // namespace kern::api

#endif
