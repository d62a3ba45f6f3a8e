// The named operators of reduces and scans, as the library takes them.
#pragma once

#include "../Specialize/Abstract.h"

namespace kern {

Abstract libraryFunction(mlir::MLIRContext *context, const llvm::Twine &name);

/// The library's function for a named operator.
Abstract functionOf(Combiner combiner, mlir::MLIRContext *context);

/// What the operator gives for no values at all.
mlir::TypedAttr identityOf(Combiner combiner, mlir::Type type);

/// What the operator can be applied to without changing a bit. That is the identity, but -0 for a sum of floats.
mlir::TypedAttr neutralOf(Combiner combiner, mlir::Type type);

} // namespace kern
