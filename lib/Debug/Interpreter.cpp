// Loads the concrete IR of an artifact, and runs its kernels.
#include "kern/Debug/Interpreter.h"

#include "Machine.h"
#include "Translator.h"
#include "kern/Compiler/Compiler.h"
#include "kern/Compiler/Pipeline.h"

#include "mlir/Parser/Parser.h"
#include "llvm/Support/SourceMgr.h"

using namespace mlir;

/// It keeps nothing of MLIR's.
struct kern::InterpretedModule {
  std::vector<debug::Kernel> kernels;
};

namespace kern::debug {

static LogicalResult translateModule(std::unique_ptr<llvm::MemoryBuffer> code, InterpretedModule &loaded,
                                     raw_ostream &errors) {
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(code), SMLoc());
  DialectRegistry registry;
  registerInputDialects(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  context.loadDialect<KernDialect>();
  context.printOpOnDiagnostic(false);
  context.getDiagEngine().registerHandler([&](Diagnostic &diagnostic) { errors << "; " << diagnostic; });
  OwningOpRef<ModuleOp> module = parseSourceFile<ModuleOp>(sources, &context);
  if (!module)
    return failure();
  uint32_t nextSite = 0;
  for (KernelOp source : module->getOps<KernelOp>()) {
    if (source.isGeneric())
      return failure();
    FailureOr<Kernel> kernel = Translator(source, nextSite).run();
    if (failed(kernel))
      return failure();
    loaded.kernels.push_back(std::move(*kernel));
  }
  return success();
}

static InterpretedModule *load(const uint8_t *code, size_t size, TextSink error) {
  auto module = std::make_unique<InterpretedModule>();
  std::string message = "its code cannot be read";
  llvm::raw_string_ostream errors(message);
  bool isLoaded = false;
  if (auto buffer = prepareSource({reinterpret_cast<const char *>(code), size}, "", llvm::nulls()))
    runOnLargeStack([&] { isLoaded = succeeded(translateModule(std::move(buffer), *module, errors)); });
  if (isLoaded)
    return module.release();
  error.write(error.context, message.data(), message.size());
  return nullptr;
}

static void run(const InterpretedModule *module, const InterpretedLaunch &launch, TextSink fault) {
  std::string message = "the artifact is damaged: its code has no such kernel as it launches";
  const Kernel *kernel = launch.kernel < module->kernels.size() ? &module->kernels[launch.kernel] : nullptr;
  if (kernel && kernel->rank == launch.rank && kernel->wordCount == launch.wordCount) {
    Machine machine(*kernel, launch);
    if (machine.run())
      return;
    message = std::move(machine.fault);
  }
  reinterpret_cast<StreamStatus *>(launch.words[kStatusWord])->failed = 1;
  fault.write(fault.context, message.data(), message.size());
}

const InterpreterTable kInterpreter = {KERN_VERSION, load, [](InterpretedModule *module) { delete module; }, run};

} // namespace kern::debug
