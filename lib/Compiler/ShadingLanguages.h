// GLSL and Metal's shading language, which SPIRV-Cross makes of the Vulkan target's code.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace kern {

enum class ShadingLanguage : uint8_t { Glsl, Metal };

/// In the spirv dialect, makes each op that may not be fused a call of a function. In GLSL its result is `precise`, and
/// glslang follows that back through whatever computed it, without end if it meets device addresses.
void outlineExactOps(mlir::ModuleOp module);

/// One text with every entry point of `spirv`, which is the code of `module`. The macro KERN_KERNEL chooses one by its
/// number, and KERN_SHARED_BYTES is the size of its shared memory.
mlir::FailureOr<std::string> translateSpirv(llvm::StringRef spirv, ShadingLanguage language, mlir::ModuleOp module);

} // namespace kern
