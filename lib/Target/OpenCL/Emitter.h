// OpenCL C 1.2 from the portable form.
#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kern::opencl {

/// The driver finds a kernel by this name, in SPIR-V too.
std::string nameInSource(llvm::StringRef symbol, bool isKernel);

/// Refuses functions whose names would not be distinct identifiers.
mlir::LogicalResult checkNamesInSource(mlir::gpu::GPUModuleOp kernels);

/// The names have been checked. Reports its own errors.
mlir::FailureOr<std::string> emitSource(mlir::gpu::GPUModuleOp kernels);

} // namespace kern::opencl
