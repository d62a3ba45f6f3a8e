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

/// Whether `op` has no regions or effects, and can be run where it was not asked for.
bool isSpeculable(mlir::Operation *op);

/// Whether `op` is one of `Ops`, or has one in its regions.
template <typename... Ops>
bool holds(mlir::Operation *op) {
  auto visit = [](mlir::Operation *inner) {
    return llvm::isa<Ops...>(inner) ? mlir::WalkResult::interrupt() : mlir::WalkResult::advance();
  };
  return op->walk(visit).wasInterrupted();
}

bool hasLoops(mlir::Operation *op);

} // namespace kern
