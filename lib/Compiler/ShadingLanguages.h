// GLSL and Metal's shading language, which SPIRV-Cross makes of the Vulkan target's code.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace kern {

enum class ShadingLanguage : uint8_t { Glsl, Metal };

/// One text with every entry point of `spirv`, of which the macro KERN_KERNEL chooses one by its number.
mlir::FailureOr<std::string> translateSpirv(llvm::StringRef spirv, ShadingLanguage language, mlir::Location place);

} // namespace kern
