#pragma once

#include "kern/Dialect/Ops.h"

namespace kern {

/// Whether `op` is `kern.extern "ldexp"` of an f32 or f64 and a 32-bit integer, or of vectors of those. It is an
/// instruction where the target has the feature of that name.
inline bool isLdexp(mlir::Operation *op) {
  auto call = llvm::dyn_cast<ExternOp>(op);
  return call && call.getSymbol() == "ldexp" && op->getNumOperands() == 2 &&
         op->getOperand(0).getType() == call.getType() &&
         llvm::isa<mlir::Float32Type, mlir::Float64Type>(getElementTypeOrSelf(call.getType())) &&
         getElementTypeOrSelf(op->getOperand(1)).isInteger(32);
}

} // namespace kern
