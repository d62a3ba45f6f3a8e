// What the compiler asks of each kind of target. Each function reports its own errors.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace kern {

enum class CodeForm : uint8_t {
  Loadable, ///< What the runtime loads: an ELF shared object, PTX, OpenCL C or SPIR-V.
  LLVM,     ///< LLVM IR as text, after optimization.
  Assembly,
};

struct Backend {
  /// In the low-level form, makes each kernel cover the box of a launch.
  mlir::LogicalResult (*mapIndexSpace)(mlir::ModuleOp module);
  /// Converts the gpu.module to the target's own dialect.
  mlir::LogicalResult (*lower)(mlir::ModuleOp module);
  mlir::FailureOr<std::string> (*serialize)(mlir::ModuleOp module, CodeForm form);
};

extern const Backend kCpuBackend;
extern const Backend kCudaBackend;
extern const Backend kOpenCLBackend;
extern const Backend kVulkanBackend;

} // namespace kern
