// The conversions out of kern.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace mlir {
class LLVMTypeConverter;
class RewritePatternSet;
} // namespace mlir
#include "llvm/ADT/BitVector.h"

namespace kern {

/// What a caller knows of the launch of upstream code. Each is empty or 0 if it is not known.
struct ImportOptions {
  std::string only; ///< The one entry that is wanted.
  unsigned rank = 0;
  std::vector<int64_t> groupShape;
  llvm::BitVector unsignedParameters; ///< Signless integers otherwise become signed ones.
};

/// Makes a concrete kernel of each kernel in a gpu.module, and a program of each public func.func. No upstream function
/// is left.
mlir::LogicalResult importUpstream(mlir::ModuleOp module, const ImportOptions &options);

/// Moves the kernels into a gpu.module, in the low-level form of Dialect/LowLevel.h. Their calls must be inlined, their
/// intrinsics remapped and their checks inserted. The programs stay as they are.
mlir::LogicalResult convertKernToGpu(mlir::ModuleOp module);

/// How a target that LLVM compiles for differs from the others.
struct LLVMLowering {
  /// The address space of global memory and of tables.
  unsigned globalAddressSpace = 0;
  unsigned sharedAddressSpace = 0;
  /// Adds the patterns for gpu.func, for whichever gpu ops are left, and for collectives. One with a benefit of 2 wins
  /// over kern's own.
  llvm::function_ref<void(mlir::LLVMTypeConverter &, mlir::RewritePatternSet &)> addPatterns;
};

/// Converts the contents of a gpu.module, whose index space has been mapped, to the llvm dialect.
mlir::LogicalResult convertGpuToLLVM(mlir::Operation *gpuModule, const LLVMLowering &lowering);

} // namespace kern
