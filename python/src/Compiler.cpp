// Calls the compiler's library, which is opened at first use: it is far larger than all the rest.
#include "Support.h"

#include "kern-c/compiler.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/vector.h>

#include <dlfcn.h>
#include <filesystem>
#include <memory>

namespace kern::python {
namespace {

/// Beside the runtime's library. The folder is found at import, before the process can change its own.
std::string libraryPath;

struct Compiler {
  decltype(kern_compile) *compile;
  decltype(kern_compilation_output) *output;
  decltype(kern_compilation_diagnostic) *diagnostic;
  decltype(kern_compilation_destroy) *destroy;
};

/// Holds the GIL throughout, so that no thread forks while the library is half loaded.
Compiler loadCompiler() {
  auto require = [](void *found) {
    if (!found)
      raiseError("CompileError", std::string("kern's compiler cannot be loaded, so reinstall kern: ") + dlerror());
    return found;
  };
  void *library = require(dlopen(libraryPath.c_str(), RTLD_LAZY | RTLD_LOCAL));
  auto find = [&]<typename Function>(Function *&function, const char *name) {
    function = reinterpret_cast<Function *>(require(dlsym(library, name)));
  };
  decltype(kern_compiler_version) *version = nullptr;
  find(version, "kern_compiler_version");
  if (std::string_view(version()) != kern_runtime_version())
    raiseError("CompileError", libraryPath + " is of kern " + version() + ", but the runtime is of kern " +
                                   kern_runtime_version() + "; reinstall kern");
  Compiler compiler{};
  find(compiler.compile, "kern_compile");
  find(compiler.output, "kern_compilation_output");
  find(compiler.diagnostic, "kern_compilation_diagnostic");
  find(compiler.destroy, "kern_compilation_destroy");
  return compiler;
}

nb::object record() { return nb::module_::import_("types").attr("SimpleNamespace")(); }

nb::object recordAt(const kern_place &place) {
  nb::object result = record();
  result.attr("file") = own(PyUnicode_DecodeFSDefault(place.file));
  result.attr("line") = place.line;
  result.attr("column") = place.column;
  return result;
}

nb::object describe(const kern_frame &frame) {
  nb::list parameters;
  for (size_t index = 0; index < frame.parameter_count; ++index)
    parameters.append(nb::make_tuple(decode(frame.parameter_names[index]), decode(frame.parameter_types[index])));
  nb::object result = recordAt(frame.place);
  result.attr("function") = decode(frame.function);
  result.attr("parameters") = parameters;
  result.attr("omitted") = frame.omitted;
  return result;
}

nb::object describe(const kern_diagnostic &diagnostic) {
  nb::list frames;
  for (size_t index = 0; index < diagnostic.frame_count; ++index)
    frames.append(describe(*diagnostic.frames[index]));
  nb::object result = recordAt(diagnostic.place);
  result.attr("severity") = diagnostic.severity == KERN_SEVERITY_ERROR     ? "error"
                            : diagnostic.severity == KERN_SEVERITY_WARNING ? "warning"
                                                                           : "note";
  result.attr("message") = decode(diagnostic.message);
  result.attr("frames") = frames;
  return result;
}

nb::bytes encode(const nb::str &text) {
  return nb::borrow<nb::bytes>(own(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "backslashreplace")));
}

nb::tuple compile(const nb::bytes &source, const nb::str &name,
                  const std::vector<std::pair<nb::str, nb::str>> &options) {
  static Compiler compiler{};
  if (!compiler.compile)
    compiler = loadCompiler();

  nb::list texts;
  auto keep = [&](const nb::str &text) {
    nb::bytes bytes = encode(text);
    texts.append(bytes);
    return bytes.c_str();
  };
  std::vector<kern_option> list;
  list.reserve(options.size());
  for (const auto &[option, value] : options)
    list.push_back({keep(option), keep(value)});
  const char *sourceName = keep(name);
  std::string_view text(source.c_str(), source.size());
  std::unique_ptr<kern_compilation, decltype(compiler.destroy)> compilation(
      withoutGil([&] { return compiler.compile(text.data(), text.size(), sourceName, list.data(), list.size()); }),
      compiler.destroy);

  nb::list diagnostics;
  while (const kern_diagnostic *diagnostic = compiler.diagnostic(compilation.get(), diagnostics.size()))
    diagnostics.append(describe(*diagnostic));
  size_t size = 0;
  const void *output = compiler.output(compilation.get(), &size);
  return nb::make_tuple(output ? nb::object(nb::bytes(output, size)) : nb::none(), diagnostics);
}

} // namespace

void defineCompiler(nb::module_ &module) {
  Dl_info runtime{};
  dladdr(reinterpret_cast<void *>(kern_launch), &runtime);
  libraryPath = std::filesystem::absolute(runtime.dli_fname).replace_filename("libkern-compiler.so");
  module.def("compile", compile, nb::arg("source"), nb::arg("name"), nb::arg("options"));
}

} // namespace kern::python
