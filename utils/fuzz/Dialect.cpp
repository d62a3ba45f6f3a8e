// The fuzzers that need MLIR.
#include "Parsers.h"
#include "kern/Compiler/Compiler.h"
#include "kern/Compiler/Pipeline.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;
using namespace kern;

static OwningOpRef<ModuleOp> parse(StringRef bytes, MLIRContext &context) {
  std::unique_ptr<llvm::MemoryBuffer> buffer = prepareSource(bytes, "input", llvm::nulls());
  if (!buffer)
    return nullptr;
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(buffer), SMLoc());
  return parseSourceFile<ModuleOp>(sources, &context);
}

static std::string print(ModuleOp module, bool isGeneric) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  module->print(stream, OpPrintingFlags().printGenericOpForm(isGeneric));
  return text;
}

/// A context is slow to make, but never frees a type, so each serves a thousand inputs.
static MLIRContext &sharedContext() {
  static std::unique_ptr<MLIRContext> context;
  static unsigned uses = 0;
  if (uses++ % 1000 == 0) {
    DialectRegistry registry;
    registerInputDialects(registry);
    context = std::make_unique<MLIRContext>(registry, MLIRContext::Threading::DISABLED);
    context->loadAllAvailableDialects();
    context->printOpOnDiagnostic(false);
  }
  return *context;
}

void fuzz::readModule(std::string_view bytes) {
  MLIRContext &context = sharedContext();
  std::string said;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) { said = diagnostic.str(); });
  OwningOpRef<ModuleOp> module = parse(bytes, context);
  // Some of upstream's ops lose attributes in their text.
  auto visit = [](Operation *op) {
    return isa_and_present<KernDialect, BuiltinDialect, arith::ArithDialect, scf::SCFDialect>(op->getDialect())
               ? WalkResult::advance()
               : WalkResult::interrupt();
  };
  if (!module || module->walk(visit).wasInterrupted())
    return;
  std::string generic = print(*module, /*isGeneric=*/true);
  std::string bytecode;
  llvm::raw_string_ostream stream(bytecode);
  require(succeeded(writeBytecodeToFile(*module, stream)), "it cannot be written as bytecode:\n" + generic);
  for (const std::string &saved : {print(*module, /*isGeneric=*/false), generic, bytecode}) {
    OwningOpRef<ModuleOp> again = parse(saved, context);
    require(again && print(*again, /*isGeneric=*/true) == generic,
            llvm::formatv("it does not come back ({0}):\n{1}\nfrom\n{2}", said, generic, saved).str());
  }
}

void fuzz::compileModule(std::string_view bytes) {
  MLIRContext &context = sharedContext();
  bool hasSaid = false;
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &) { hasSaid = true; });
  if (OwningOpRef<ModuleOp> module = parse(bytes, context)) {
    constexpr std::array kTargets = {"x86-64-v3", "sm_90", "opencl", "vulkan", "debug"};
    CompileOptions options{.target = kTargets[bytes.size() % kTargets.size()], .emit = "code"};
    require(compile(*module, options) || hasSaid, "it is refused without a word");
  }
}

void fuzz::writeHeader(std::string_view artifact) {
  std::string error;
  require(kern::writeHeader(artifact, "kernels", error) || !error.empty(), "it is refused without a word");
}
