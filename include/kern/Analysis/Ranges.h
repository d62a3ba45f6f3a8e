// What is known of the integers of a kernel in the low-level form.
#pragma once

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kern {

/// The values that an integer may have, read as signed. Both ends are included.
struct Range {
  int64_t low = 0;
  int64_t high = 0;

  static Range full(mlir::Type type);
  [[nodiscard]] bool fitsIn32Bits() const { return low >= INT32_MIN && high <= INT32_MAX; }
  bool operator==(const Range &) const = default;
};

/// Computes ranges on demand, and remembers them. A range holds wherever its value is used, as no branch narrows it.
/// An op that may wrap has the full range.
class RangeAnalysis {
public:
  Range of(mlir::Value value);
  /// The range that holds within the branches around `place`.
  Range at(mlir::Value value, mlir::Operation *place, unsigned depth = 0);
  /// Whether a branch or a loop around `place` says that `x < y`, as signed numbers.
  static bool isBelow(mlir::Value x, mlir::Value y, mlir::Operation *place);
  /// Whether the counter could pass the largest value of its type, if nothing prevented that.
  bool mayOverflow(mlir::scf::ForOp loop);

private:
  Range compute(mlir::Value value);
  static Range ofArithmetic(mlir::Operation *op, llvm::function_ref<Range(mlir::Value)> of);
  Range ofCarried(mlir::BlockArgument argument);

  llvm::DenseMap<mlir::Value, Range> ranges;
};

/// A power of two, at most `most`, that divides the integer or root `value`. The last axis of the index counts as a
/// multiple of `gang`.
uint64_t knownMultiple(mlir::Value value, uint64_t gang, uint64_t most);

} // namespace kern
