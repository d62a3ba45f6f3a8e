// The order of the passes, and their names.
#pragma once

#include "kern/Target/Backend.h"

#include "mlir/Pass/PassManager.h"

namespace kern {

struct Stage {
  /// Its flag in kern-opt, without the dashes.
  llvm::StringLiteral name;
  llvm::StringLiteral summary;
  mlir::LogicalResult (*run)(mlir::ModuleOp module);
};

/// From generic kern to the target's own dialect. A name may stand more than once.
llvm::ArrayRef<Stage> pipeline();

/// Gives the module its target. "host" becomes this machine's architecture.
mlir::LogicalResult setTarget(mlir::ModuleOp module, llvm::StringRef name);

/// That of the module's target, or null, with an error, if it has none.
const Backend *findBackend(mlir::ModuleOp module);

/// Runs every stage, with the verifier between them. `before` sees each stage first, and may stop the run.
mlir::LogicalResult runPipeline(mlir::ModuleOp module,
                                llvm::function_ref<mlir::LogicalResult(const Stage &)> before = nullptr);

/// Adds a pass for every stage. With an empty `target`, a module keeps its own, or gets the host.
void addPipeline(mlir::OpPassManager &passes, llvm::StringRef target);

/// Makes each stage a pass, with --kern-set-target and --kern-compile beside them.
void registerPasses();

/// The dialects that input may use.
void registerInputDialects(mlir::DialectRegistry &registry);

/// Those, and the dialects that the passes make.
void registerAllDialects(mlir::DialectRegistry &registry);

} // namespace kern
