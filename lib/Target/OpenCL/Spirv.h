// SPIR-V's flavour for OpenCL: version 1.0, with pointers of 64 bits. Each function reports its own errors.
#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace kern::opencl {

/// Replaces the functions by one spirv.module.
mlir::LogicalResult convertToSpirv(mlir::gpu::GPUModuleOp kernels);

mlir::FailureOr<std::string> serializeSpirv(mlir::spirv::ModuleOp code);

} // namespace kern::opencl
