// Source lines for profilers and debuggers.
#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace kern {

/// Puts each op of the llvm dialect at the innermost line of the user's own code, so that LLVM writes a table of lines.
void addLineTables(mlir::gpu::GPUModuleOp kernels, mlir::LLVM::DIEmissionKind kind);

} // namespace kern
