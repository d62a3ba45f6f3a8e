// Emits one gang.
//
// A value that is uniform or linear stays a scalar: that of lane 0, whether that lane runs or not. Only one that varies
// becomes a vector. Lanes that are off compute garbage, which is harmless since no op traps and none makes poison. The
// mask is never empty, so a uniform access or division is always one that some thread asked for.
#pragma once

#include "kern/Dialect/Ops.h"
#include "kern/Transforms/Gang.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace kern {

/// For the op that reads the index, or the group's position: the dimension that it reads. `op` may be null.
inline std::optional<size_t> dimensionOf(mlir::Operation *op) {
  if (auto id = llvm::dyn_cast_if_present<mlir::gpu::GlobalIdOp>(op))
    return static_cast<size_t>(id.getDimension());
  auto group = llvm::dyn_cast_if_present<mlir::gpu::BlockIdOp>(op);
  return group ? std::optional(static_cast<size_t>(group.getDimension())) : std::nullopt;
}

class Widener {
public:
  using Value = mlir::Value;
  using Values = llvm::SmallVector<Value>;

  Widener(const mlir::OpBuilder &builder, mlir::Location loc, const GangShape &shape,
          const UniformityAnalysis &analysis, const llvm::DenseMap<Value, Value> &locals)
      : builder(builder), loc(loc), shape(shape), analysis(analysis), locals(locals) {}

  void run(llvm::ArrayRef<mlir::Operation *> ops, mlir::ValueRange firstIndex, Value count, bool mostlyFull);

private:
  template <typename Op, typename... Operands>
  Value make(const Operands &...operands) {
    return Op::create(builder, loc, operands...);
  }

  // Widener.cpp: values, masks and lanes.
  mlir::VectorType vectorOf(mlir::Type type);
  mlir::Type typeFor(Value original);
  Value integer(int64_t number, mlir::Type type);
  Value steps(int64_t stride, mlir::Type element);
  Value scalar(Value original) { return mapping.lookup_or(original, original); }
  void define(mlir::ValueRange originals, mlir::ValueRange values);
  Value toLane(Value value);
  Value vector(Value original);
  Value like(Value original, Value target) { return analysis.isVarying(target) ? vector(original) : scalar(original); }
  Value lane(Value original, Value number, unsigned depth = 0);
  Value toMask(Value bits);
  Value toBits(Value wide);
  Value restrict(Value lanes);
  template <typename Combine>
  Value reduce(Value lanes, mlir::vector::CombiningKind kind);
  Value any(Value lanes);
  Value all(Value lanes);
  Value wordOf(Value lanes);
  Value firstRunningLane();
  Values choose(Value condition, llvm::function_ref<Values()> ifTrue, llvm::function_ref<Values()> ifFalse);
  /// Runs `body` for each running lane. It gets the lane's number as i32, and gives the lane's part of each result.
  Values forEachLane(mlir::TypeRange results, llvm::function_ref<Values(Value)> body, bool unrolled = false);
  void emitBlock(mlir::Block &block);
  void emit(mlir::Operation *op);
  void emitOnVectors(mlir::Operation *op);
  void emitByLane(mlir::Operation *op, bool unrolled = false);
  void emitTrap(MemTrapOp op);

  // Collectives.cpp
  Value ballot(SyncBallotOp op);
  Value shuffle(SyncShuffleOp op);
  void emitAtomic(MemAtomicOp op);

  // Divergence.cpp
  void emitUniform(mlir::Operation *op);
  void emitBranch(mlir::scf::IfOp op);
  Value holdsInAll(Value condition, unsigned depth = 0);
  bool isCoherent(mlir::scf::IfOp op);
  void emitMaskedBranch(mlir::scf::IfOp op);
  Value mayHold(Value condition);
  std::optional<int64_t> stepOfCounter(mlir::scf::WhileOp op, Value result);
  Values emitFullTurns(mlir::scf::WhileOp op);
  void emitLoop(mlir::scf::WhileOp op);

  // Accesses.cpp
  /// Where the lanes access: from a scalar offset on, or at a vector of offsets.
  struct Place {
    Value root;
    Value offset;
    uint64_t alignment;
    /// Lanes that are off may touch it.
    bool isPrivate = false;
  };
  Place locate(Value root, Value offset, uint64_t alignment, unsigned size);
  Place locateLocal(Value root, Value offset, uint64_t alignment, unsigned size);
  Value remakeIndex(Value term);
  Value offsetsOf(Value offset);
  Value loadSpread(Value root, Value offset, uint64_t alignment, mlir::Type element);
  void emitStreaming(const Place &place, Value vector);
  void emitAccess(mlir::Operation *op, Value root, Value offset, uint64_t alignment, Value stored);
  void emitLoad(MemLoadOp op);
  void emitPrefetch(Value root, Value offset, bool soon);

  mlir::OpBuilder builder;
  mlir::Location loc;
  const GangShape &shape;
  const UniformityAnalysis &analysis;
  const llvm::DenseMap<Value, Value> &locals;
  mlir::ValueRange index;
  llvm::DenseMap<Value, Value> mapping;
  llvm::DenseMap<Value, Value> broadcasts;
  llvm::DenseMap<Value, bool> interleaves;
  /// The lanes that run, with shape.maskBits in each. Null if all do.
  Value mask;
  /// Whether it pays to test for a full mask at run time.
  bool mayBeFull = true;
};

} // namespace kern
