// SPIR-V's flavour for Vulkan: device addresses, push constants, memory as arrays of integers, and sub-groups.
#pragma once

#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace kern::vulkan {

/// The module's vector of three i32 that is the size of a group.
inline constexpr llvm::StringLiteral kGroupSizes = "group.size";

/// Stands for the length of the array that is a group's shared memory. The dialect cannot make one a specialization
/// constant, so that is done in the binary form.
inline constexpr unsigned kSharedLength = INT32_MAX;

/// Appends a spirv.func for a gpu.func or func.func, and an entry point for the first. Reports its own errors.
mlir::LogicalResult translateFunction(mlir::FunctionOpInterface source, mlir::spirv::ModuleOp module);

} // namespace kern::vulkan
