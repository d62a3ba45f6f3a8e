// kern-c/compiler.h.
#include "kern-c/compiler.h"

#include "kern/Compiler/Compiler.h"

#include <span>

struct kern_compilation {
  std::optional<std::string> output;
  std::string diagnostics;
};

kern_compilation *kern_compile(const void *source, size_t size, const char *name, const kern_option *options,
                               size_t option_count) {
  auto *compilation = new kern_compilation();
  llvm::raw_string_ostream diagnostics(compilation->diagnostics);
  kern::CompileOptions parsed;
  for (const kern_option &option : std::span(options, option_count))
    if (!parsed.set(option.name, option.value))
      diagnostics << "error: there is no option '" << option.name << "' with the value '" << option.value << "'\n";
  if (compilation->diagnostics.empty())
    compilation->output = kern::compile({static_cast<const char *>(source), size}, name, parsed, diagnostics);
  return compilation;
}

const void *kern_compilation_output(const kern_compilation *compilation, size_t *size) {
  *size = compilation->output ? compilation->output->size() : 0;
  return compilation->output ? compilation->output->data() : nullptr;
}

const char *kern_compilation_diagnostics(const kern_compilation *compilation) {
  return compilation->diagnostics.c_str();
}

void kern_compilation_destroy(kern_compilation *compilation) { delete compilation; }
