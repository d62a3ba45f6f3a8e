#include "ShadingLanguages.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

#include <spirv_cross/spirv_cross_c.h>

using namespace mlir;

namespace kern {

static bool chooseDialect(spvc_compiler compiler, ShadingLanguage language) {
  spvc_compiler_options options = nullptr;
  if (spvc_compiler_create_compiler_options(compiler, &options) != SPVC_SUCCESS)
    return false;
  if (language == ShadingLanguage::Glsl) {
    spvc_compiler_options_set_uint(options, SPVC_COMPILER_OPTION_GLSL_VERSION, 460);
    spvc_compiler_options_set_bool(options, SPVC_COMPILER_OPTION_GLSL_VULKAN_SEMANTICS, SPVC_TRUE);
  } else {
    spvc_compiler_options_set_uint(options, SPVC_COMPILER_OPTION_MSL_VERSION, SPVC_MAKE_MSL_VERSION(3, 0, 0));
  }
  return spvc_compiler_install_compiler_options(compiler, options) == SPVC_SUCCESS;
}

/// Null on an error. The context owns the text.
static const char *translateEntryPoint(spvc_context context, spvc_parsed_ir code, const spvc_entry_point &entry,
                                       ShadingLanguage language) {
  spvc_backend backend = language == ShadingLanguage::Glsl ? SPVC_BACKEND_GLSL : SPVC_BACKEND_MSL;
  spvc_compiler compiler = nullptr;
  spvc_set used = nullptr;
  const char *text = nullptr;
  bool succeeded =
      spvc_context_create_compiler(context, backend, code, SPVC_CAPTURE_MODE_COPY, &compiler) == SPVC_SUCCESS &&
      spvc_compiler_set_entry_point(compiler, entry.name, entry.execution_model) == SPVC_SUCCESS &&
      // A shader may declare only one block of push constants.
      spvc_compiler_get_active_interface_variables(compiler, &used) == SPVC_SUCCESS &&
      spvc_compiler_set_enabled_interface_variables(compiler, used) == SPVC_SUCCESS &&
      chooseDialect(compiler, language) && spvc_compiler_compile(compiler, &text) == SPVC_SUCCESS;
  return succeeded ? text : nullptr;
}

FailureOr<std::string> translateSpirv(StringRef spirv, ShadingLanguage language, Location place) {
  std::vector<SpvId> words(spirv.size() / sizeof(SpvId));
  std::memcpy(words.data(), spirv.data(), words.size() * sizeof(SpvId));
  spvc_context context = nullptr;
  if (spvc_context_create(&context) != SPVC_SUCCESS)
    return emitError(place) << "SPIRV-Cross has no memory";
  llvm::scope_exit destroy([&] { spvc_context_destroy(context); });

  spvc_parsed_ir code = nullptr;
  spvc_compiler reflection = nullptr;
  const spvc_entry_point *entries = nullptr;
  size_t count = 0;
  if (spvc_context_parse_spirv(context, words.data(), words.size(), &code) != SPVC_SUCCESS ||
      spvc_context_create_compiler(context, SPVC_BACKEND_NONE, code, SPVC_CAPTURE_MODE_COPY, &reflection) !=
          SPVC_SUCCESS ||
      spvc_compiler_get_entry_points(reflection, &entries, &count) != SPVC_SUCCESS)
    return emitError(place) << "SPIRV-Cross cannot read the module: " << spvc_context_get_last_error_string(context);
  // They come in the order of a hash table.
  std::vector<spvc_entry_point> sorted(entries, entries + count);
  llvm::sort(sorted, [](const auto &a, const auto &b) { return StringRef(a.name) < StringRef(b.name); });

  constexpr StringLiteral kGlslVersion = "#version 460\n";
  std::string result;
  llvm::raw_string_ostream out(result);
  out << (language == ShadingLanguage::Glsl ? kGlslVersion : "")
      << "#ifndef KERN_KERNEL\n#define KERN_KERNEL 0\n#endif\n";
  for (auto [number, entry] : llvm::enumerate(sorted)) {
    const char *text = translateEntryPoint(context, code, entry, language);
    if (!text)
      return emitError(place) << "SPIRV-Cross cannot write the kernel '" << entry.name << "' as "
                              << (language == ShadingLanguage::Glsl ? "GLSL" : "MSL") << ": "
                              << spvc_context_get_last_error_string(context)
                              << (language == ShadingLanguage::Metal
                                      ? " (It has no atomics on arrays, which assert, raise and print need too.)"
                                      : "");
    StringRef body = text;
    body.consume_front(kGlslVersion);
    out << (number == 0 ? "\n#if" : "\n#elif") << " KERN_KERNEL == " << number << " // \"";
    printEscapedString(entry.name, out);
    out << "\"\n" << body.rtrim() << '\n';
  }
  out << "\n#else\n#error KERN_KERNEL is not the number of a kernel\n#endif\n";
  return result;
}

} // namespace kern
