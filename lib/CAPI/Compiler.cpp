// kern-c/compiler.h.
#include "kern-c/compiler.h"

#include "kern/ABI/Artifact.h"
#include "kern/Compiler/Compiler.h"

#include <deque>
#include <span>

struct kern_compilation {
  std::optional<std::string> output;
  std::string diagnostics;
  std::vector<kern::Finding> findings;
  // The C structs, which point into the findings and into each other. A deque never moves its items.
  std::vector<kern_diagnostic> exported;
  std::deque<kern_frame> frames;
  std::deque<std::vector<const kern_frame *>> chains;
  std::deque<std::vector<const char *>> textLists;
};

static kern_place exportPlace(const kern::Finding::Place &place) {
  return {place.file.c_str(), place.line, place.column};
}

static kern_severity exportSeverity(mlir::DiagnosticSeverity severity) {
  if (severity == mlir::DiagnosticSeverity::Error)
    return KERN_SEVERITY_ERROR;
  return severity == mlir::DiagnosticSeverity::Warning ? KERN_SEVERITY_WARNING : KERN_SEVERITY_NOTE;
}

static void exportFindings(kern_compilation &compilation) {
  auto exportTexts = [&](const std::vector<std::string> &texts) {
    std::vector<const char *> &list = compilation.textLists.emplace_back();
    for (const std::string &text : texts)
      list.push_back(text.c_str());
    return list.data();
  };
  for (const kern::Finding &finding : compilation.findings) {
    std::vector<const kern_frame *> &chain = compilation.chains.emplace_back();
    for (const kern::Finding::Frame &frame : finding.frames) {
      compilation.frames.push_back({frame.function.c_str(), exportPlace(frame.place), frame.parameterNames.size(),
                                    exportTexts(frame.parameterNames), exportTexts(frame.parameterTypes),
                                    frame.omitted});
      chain.push_back(&compilation.frames.back());
    }
    compilation.exported.push_back({exportSeverity(finding.severity), finding.message.c_str(),
                                    exportPlace(finding.place), chain.size(), chain.data()});
  }
}

const char *kern_compiler_version() { return kern::releaseVersion(); }

kern_compilation *kern_compile(const void *source, size_t size, const char *name, const kern_option *options,
                               size_t option_count) {
  auto *compilation = new kern_compilation();
  llvm::raw_string_ostream diagnostics(compilation->diagnostics);
  kern::CompileOptions parsed;
  for (const kern_option &option : std::span(options, option_count)) {
    if (parsed.set(option.name, option.value))
      continue;
    std::string message = std::string("there is no option '") + option.name + "' with the value '" + option.value + "'";
    diagnostics << "error: " << message << '\n';
    compilation->findings.push_back({.message = message});
  }
  if (compilation->diagnostics.empty())
    compilation->output =
        kern::compile({static_cast<const char *>(source), size}, name, parsed, diagnostics, &compilation->findings);
  // What is refused before it is parsed has been put only into text.
  if (!compilation->output && compilation->findings.empty())
    compilation->findings.push_back(
        {.message = llvm::StringRef(compilation->diagnostics).rsplit("error: ").second.rtrim().str()});
  exportFindings(*compilation);
  return compilation;
}

const void *kern_compilation_output(const kern_compilation *compilation, size_t *size) {
  *size = compilation->output ? compilation->output->size() : 0;
  return compilation->output ? compilation->output->data() : nullptr;
}

const char *kern_compilation_diagnostics(const kern_compilation *compilation) {
  return compilation->diagnostics.c_str();
}

const kern_diagnostic *kern_compilation_diagnostic(const kern_compilation *compilation, size_t index) {
  return index < compilation->exported.size() ? &compilation->exported[index] : nullptr;
}

void kern_compilation_destroy(kern_compilation *compilation) { delete compilation; }
