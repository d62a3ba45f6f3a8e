// SPMD to SIMD: runs the threads of a kernel in the low-level form side by side, in the lanes of vectors on the CPU, or
// in one thread of a GPU. Nothing here is specific to an instruction set.
#pragma once

#include "kern/Analysis/Uniformity.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kern {

inline constexpr int64_t kCacheLine = 64;

/// What the hardware does well. Whatever it lacks is done lane by lane.
struct GangShape {
  unsigned width = 1;
  /// The bits in a lane of a mask that is kept across blocks: 1 if there are registers for masks.
  unsigned maskBits = 1;
  /// The smallest elements, in bytes, that have masked loads and stores, masked gathers, and masked scatters.
  unsigned maskedBytes = ~0U;
  unsigned gatherBytes = ~0U;
  unsigned scatterBytes = ~0U;
  /// A streaming store is a plain one unless it is aligned to so many bytes, or to its own size.
  unsigned streamingAlignment = 64;
};

/// Takes the body of a kernel as one thread's work, and emits copies of it within new code that walks the index space.
class ThreadBody {
public:
  /// Gives the kernel its first arguments, the box of ABI/Launch.h.
  explicit ThreadBody(mlir::gpu::GPUFuncOp kernel);
  /// Erases the old body.
  ~ThreadBody();
  ThreadBody(const ThreadBody &) = delete;
  ThreadBody &operator=(const ThreadBody &) = delete;

  [[nodiscard]] unsigned rank() const { return axes; }
  /// Along a dimension; 0 is x, the last axis.
  mlir::Value boxBegin(unsigned dimension) { return kernel.getArgument(axes - 1 - dimension); }
  mlir::Value boxEnd(unsigned dimension) { return kernel.getArgument(2 * axes - 1 - dimension); }
  [[nodiscard]] const UniformityAnalysis &lanes() const { return analysis; }

  /// Emits one thread. `index` has an i64 for each dimension.
  void emitThread(mlir::OpBuilder &builder, mlir::ValueRange index);

  /// Emits `width` threads from `index` on, along x, taking turns op by op. Their contiguous accesses become one of a
  /// vector, and must be aligned to it and outside any branch. The kernel has no local array.
  void emitInterleaved(mlir::OpBuilder &builder, unsigned width, mlir::ValueRange index);

  /// Emits the threads from `index` on, along x. If `count` is not null, only that many run, at least 1; `mostlyFull`
  /// then says that it is usually the width or more. All gangs of a kernel must have the same width.
  void emitGang(mlir::OpBuilder &builder, const GangShape &shape, mlir::ValueRange index, mlir::Value count = {},
                bool mostlyFull = false);

private:
  mlir::gpu::GPUFuncOp kernel;
  unsigned axes;
  llvm::SmallVector<mlir::Operation *> ops;
  UniformityAnalysis analysis;
  /// For each local allocation, the one that holds it for a whole gang.
  llvm::DenseMap<mlir::Value, mlir::Value> gangLocals;
};

} // namespace kern
