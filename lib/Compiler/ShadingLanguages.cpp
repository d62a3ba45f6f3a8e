#include "ShadingLanguages.h"

#include "kern/ABI/Launch.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

#include <span>
#include <spirv_cross/spirv_cross_c.h>

using namespace mlir;

namespace kern {

static constexpr StringLiteral kSharedBytesName = "kernSharedBytes";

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

/// SPIRV-Cross writes 64-bit atomics without asking for them.
static bool requireExtensions(spvc_compiler compiler) {
  const SpvCapability *capabilities = nullptr;
  size_t count = 0;
  return spvc_compiler_get_declared_capabilities(compiler, &capabilities, &count) == SPVC_SUCCESS &&
         (!llvm::is_contained(std::span(capabilities, count), SpvCapabilityInt64Atomics) ||
          spvc_compiler_require_extension(compiler, "GL_EXT_shader_atomic_int64") == SPVC_SUCCESS);
}

/// Makes the size of shared memory a plain constant, called kSharedBytesName. glslang takes an array whose length is
/// computed from a specialization constant to have one element.
static bool fixSharedBytes(spvc_compiler compiler) {
  const spvc_specialization_constant *constants = nullptr;
  size_t count = 0;
  if (spvc_compiler_get_specialization_constants(compiler, &constants, &count) != SPVC_SUCCESS)
    return false;
  for (const spvc_specialization_constant &constant : std::span(constants, count))
    if (constant.constant_id == kSharedBytes) {
      spvc_compiler_unset_decoration(compiler, constant.id, SpvDecorationSpecId);
      spvc_compiler_set_name(compiler, constant.id, kSharedBytesName.str().c_str());
    }
  return true;
}

/// The C API cannot change a constant's value.
static std::string takeSharedBytesFromMacro(StringRef text) {
  std::string definition = (" " + kSharedBytesName + " = ").str();
  auto [before, after] = text.split(definition);
  return after.empty() ? text.str() : (before + definition + "KERN_SHARED_BYTES;" + after.split(';').second).str();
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
      chooseDialect(compiler, language) && requireExtensions(compiler) && fixSharedBytes(compiler) &&
      spvc_compiler_compile(compiler, &text) == SPVC_SUCCESS;
  return succeeded ? text : nullptr;
}

void outlineExactOps(ModuleOp module) {
  llvm::StringMap<spirv::FuncOp> functions;
  module.walk([&](Operation *op) {
    if (!op->hasAttr("no_contraction"))
      return;
    std::string name = ("kern" + op->getName().stripDialect()).str();
    for (Type type : llvm::concat<Type>(to_vector(op->getResultTypes()), to_vector(op->getOperandTypes())))
      name += "_" + std::to_string(type.getIntOrFloatBitWidth());
    ImplicitLocOpBuilder builder(op->getLoc(), op->getParentOfType<spirv::FuncOp>());
    spirv::FuncOp &function = functions[name];
    if (!function) {
      function =
          spirv::FuncOp::create(builder, name, builder.getFunctionType(op->getOperandTypes(), op->getResultTypes()));
      builder.setInsertionPointToStart(function.addEntryBlock());
      Operation *copy = builder.clone(*op);
      copy->setOperands(function.getArguments());
      spirv::ReturnValueOp::create(builder, copy->getResult(0));
    }
    builder.setInsertionPoint(op);
    op->replaceAllUsesWith(spirv::FunctionCallOp::create(builder, op->getResult(0).getType(),
                                                         SymbolRefAttr::get(function), op->getOperands()));
    op->erase();
  });
}

FailureOr<std::string> translateSpirv(StringRef spirv, ShadingLanguage language, ModuleOp module) {
  Location place = module.getLoc();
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
      << "#ifndef KERN_KERNEL\n#define KERN_KERNEL 0\n#endif\n"
      << "#ifndef KERN_SHARED_BYTES\n#define KERN_SHARED_BYTES " << targetOf(module).sharedBytes << "\n#endif\n";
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
    out << "\"\n" << takeSharedBytesFromMacro(body.rtrim()) << '\n';
  }
  out << "\n#else\n#error KERN_KERNEL is not the number of a kernel\n#endif\n";
  return result;
}

} // namespace kern
