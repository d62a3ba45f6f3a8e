// From the llvm dialect to code, for the CPU and CUDA.
#pragma once

#include "kern/Target/Backend.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/IR/Module.h"
#include "llvm/Target/TargetMachine.h"

namespace kern {

inline mlir::gpu::GPUModuleOp kernelsOf(mlir::ModuleOp module) {
  return *module.getOps<mlir::gpu::GPUModuleOp>().begin();
}

struct LLVMTarget {
  llvm::StringRef triple;
  std::string processor;
  std::string features;
  llvm::CodeGenFileType loadable;
  /// Runs on the LLVM module before it is optimized.
  llvm::function_ref<mlir::LogicalResult(llvm::Module &)> prepare;
  /// Runs on the optimized module, before code is made of it.
  void (*beforeEmitting)(llvm::Module &) = nullptr;
  /// Whether LLVM's peepholes may run. They undo the gangs' wide masks.
  bool combinesInstructions;
  /// Whether loops may be unrolled in part, which puts several loads of a thread in flight at once.
  bool unrollsInPart = false;
  /// Whether a kernel that runs one thread at a time gets its loops vectorized and unrolled.
  bool tunesLoneThreads = false;
  /// In bytes, or 0 for the processor's usual.
  unsigned loopAlignment = 0;
  /// How loadable code tells its source lines.
  mlir::LLVM::DIEmissionKind lines = mlir::LLVM::DIEmissionKind::LineTablesOnly;
};

/// The target must be registered with LLVM, and its dialects' translations with the context.
mlir::FailureOr<std::string> generateCode(mlir::ModuleOp module, const LLVMTarget &target, CodeForm form);

} // namespace kern
