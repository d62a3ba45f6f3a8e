// The condition on a launch's arguments under which the fast variant of a kernel may run.
#pragma once

#include "Arithmetic.h"

#include "mlir/IR/IRMapping.h"

namespace kern {

/// Builds the condition in front of the kernel's launch, from that op's extents and arguments.
///
/// A launch that fails the condition is still right, but slower. So an access joins the condition only if its bounds
/// are likely to be reached: otherwise a correct kernel would always miss the fast variant.
class FastPredicate {
public:
  FastPredicate(KernelOp kernel, LaunchOp launch);

  /// Tries to make `0 <= index < extent`, where `access` stands in the kernel, part of the condition.
  bool assumeInBounds(mlir::Operation *access, mlir::Value index, mlir::Value extent);

  /// Makes it part of the condition that every row of a parameter starts on a multiple of `alignment`.
  void assumeAligned(mlir::BlockArgument view, int64_t alignment);

  [[nodiscard]] mlir::Value condition() const { return all; }

private:
  /// Bounds on a value of the kernel, as values of the program. Its magnitude is below 2^bits, so it has not wrapped.
  struct Interval {
    mlir::Value low;
    mlir::Value high;
    unsigned bits = 0;
    [[nodiscard]] bool isExact() const { return low == high; }
  };
  /// From a branch: `subject` stands in `predicate` to `bound - offset`.
  struct Guard {
    mlir::Value subject;
    int64_t offset;
    Predicate predicate;
    Interval bound;
    /// The counters that `subject` is computed from.
    llvm::SmallVector<mlir::Value> counters;
    bool applied = false;
  };

  void assumeSmallExtents(mlir::Value parameter);
  bool addGuards(mlir::Value condition, bool holds, unsigned depth = 0);
  Interval point(int64_t number);
  std::optional<Interval> exactly(mlir::Value value);
  std::optional<Interval> boundsOf(mlir::Value value);
  std::optional<Interval> boundsOfArithmetic(mlir::Operation *op);
  std::optional<Interval> boundsOfCounter(mlir::Value value);
  std::optional<Interval> boundsOfParameter(mlir::Value value);
  mlir::Value inProgram(mlir::Value value);

  KernelOp kernel;
  mlir::ValueRange extents;
  std::optional<GroupLayout> layout;
  Arithmetic build;
  mlir::IRMapping parameters;
  mlir::Value all;

  // Of the access at hand.
  llvm::SmallVector<Guard> guards;
  llvm::SmallVector<mlir::Value> counters;
  llvm::SmallVector<mlir::Value> provisos;
  unsigned budget = 0;
};

} // namespace kern
