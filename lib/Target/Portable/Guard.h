// Running a stretch of code under a condition.
#pragma once

#include "mlir/IR/Builders.h"

namespace kern::portable {

/// Puts these neighbouring ops in an scf.if, but for those that are safe and need none of the others. Where they are
/// skipped, their results are undefined. `condition` is called once at most, with the builder before the scf.if.
void guard(mlir::ImplicitLocOpBuilder &builder, llvm::ArrayRef<mlir::Operation *> ops,
           llvm::function_ref<mlir::Value()> condition);

} // namespace kern::portable
