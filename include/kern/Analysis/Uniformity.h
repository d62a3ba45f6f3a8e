// How each value of a kernel in the low-level form differs between threads that are neighbours along the last axis.
#pragma once

#include "kern/Analysis/Ranges.h"

namespace kern {

/// Among the lanes of a gang that are running, a value is uniform, grows by a fixed stride from lane to lane, or
/// varies.
class UniformityAnalysis {
public:
  explicit UniformityAnalysis(mlir::Operation *kernel);

  /// The difference from one lane to the next, modulo the width of the type: 0 if uniform, none if varying.
  [[nodiscard]] std::optional<int64_t> strideOf(mlir::Value value) const;
  [[nodiscard]] bool isUniform(mlir::Value value) const { return strideOf(value) == 0; }
  [[nodiscard]] bool isVarying(mlir::Value value) const { return !strideOf(value); }

private:
  using Stride = std::optional<int64_t>;

  void visit(mlir::Operation *op);
  void visitCopy(mlir::Value value, bool diverges);
  Stride strideOfArithmetic(mlir::Operation *op);
  [[nodiscard]] bool isDirectlyFromIndex(mlir::Value value, unsigned depth = 0) const;
  void merge(mlir::Value value, Stride stride);

  RangeAnalysis ranges;
  /// A value that is missing is uniform. While the analysis runs, it may also be one that nothing has reached yet.
  llvm::DenseMap<mlir::Value, Stride> strides;
  bool changed = false;
};

} // namespace kern
