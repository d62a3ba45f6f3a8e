// The steps from the low-level form to the spirv dialect. Each reports its own errors.
#pragma once

#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

namespace kern::vulkan {

/// A kernel's box and words are its push constants, if they fit in the 128 bytes that every device has. Otherwise the
/// only push constant is the device address at which they lie.
inline constexpr unsigned kMaxPushedWords = 16;

/// The module's vectors of three i32: the variables of a group's and a thread's ids, and the size of a group.
inline constexpr llvm::StringLiteral kGroupId = "group.id";
inline constexpr llvm::StringLiteral kThreadId = "thread.id";
inline constexpr llvm::StringLiteral kGroupSize = "group.size";

/// Refuses what the other steps do not take, or what would make an invalid module.
mlir::LogicalResult verifyLowerable(mlir::gpu::GPUModuleOp kernels);

/// Appends a spirv.func that does what a gpu.func or func.func does. Its arith and math ops are copied as they are.
mlir::LogicalResult translateFunction(mlir::FunctionOpInterface source, mlir::spirv::ModuleOp module);

/// Converts those arith and math ops.
mlir::LogicalResult convertArithmetic(mlir::spirv::ModuleOp module);

inline bool isDeviceRoot(mlir::Value root) { return llvm::cast<RootType>(root.getType()).getSpace() == Space::Global; }

/// Extends `x` with zeros, or truncates it.
mlir::Value resizeInteger(mlir::ImplicitLocOpBuilder &builder, mlir::Value x, unsigned width);

} // namespace kern::vulkan
