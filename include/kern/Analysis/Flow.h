// How values pass, unchanged, through scf.if, scf.for and scf.while.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kern {

/// The operands that `value`, a result or an argument of an scf op, may be a copy of. None for any other value.
llvm::SmallVector<mlir::OpOperand *, 2> incomingOperands(mlir::Value value);

/// The results and arguments of an scf op that `operand` may be copied to.
llvm::SmallVector<mlir::Value, 2> outgoingValues(mlir::OpOperand &operand);

/// The values that decide which way an scf op goes: a condition, or the bounds and the step.
mlir::ValueRange controlsOf(mlir::Operation *op);

/// The loop whose counter is `value`, or null.
mlir::scf::ForOp loopCountedBy(mlir::Value value);

/// Whether `value` is the result of kern.undefined.
bool isUndefined(mlir::Value value);

/// Roughly the instructions that one run of `op` takes, with both sides of a branch counted, and a loop's body once.
int64_t costOf(mlir::Operation *op);

/// Whether the ops of `block` cost at most `budget`, and can be run where they were not asked for.
bool isCheapToSpeculate(mlir::Block &block, int64_t budget);

bool hasLoops(mlir::Operation *op);

} // namespace kern
