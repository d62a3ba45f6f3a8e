#pragma once

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace kern {

/// Moves the stretches of a very long function into functions of their own. Several of LLVM's passes take time that
/// grows with the square of a function's length, and a call costs little beside a piece.
void cutIntoPieces(mlir::func::FuncOp function);

} // namespace kern
