#include "kern/Analysis/Uniformity.h"

#include "kern/Analysis/Flow.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kern {

// Every value is visited after its operands, but for the next values of loops. So each walk can only move values
// toward varying, and the walks end.
UniformityAnalysis::UniformityAnalysis(Operation *kernel) {
  for (BlockArgument argument : kernel->getRegion(0).getArguments())
    strides[argument] = 0;
  for (changed = true; std::exchange(changed, false);)
    for (Operation &op : kernel->getRegion(0).front())
      visit(&op);
}

std::optional<int64_t> UniformityAnalysis::strideOf(Value value) const { return strides.lookup_or(value, Stride(0)); }

void UniformityAnalysis::merge(Value value, Stride stride) {
  auto [entry, isNew] = strides.try_emplace(value, stride);
  changed |= isNew;
  if (entry->second && entry->second != stride) {
    entry->second = std::nullopt;
    changed = true;
  }
}

/// `diverges` says that lanes may get the value from different places, or at different times.
void UniformityAnalysis::visitCopy(Value value, bool diverges) {
  SmallVector<OpOperand *, 2> incoming = incomingOperands(value);
  if (isa_and_present<scf::IfOp>(value.getDefiningOp()) &&
      any_of(incoming, [](OpOperand *operand) { return isUndefined(operand->get()); }))
    diverges = false;
  if (diverges)
    merge(value, std::nullopt);
  for (OpOperand *operand : incoming)
    if (strides.contains(operand->get()) && !isUndefined(operand->get()))
      merge(value, strideOf(operand->get()));
}

void UniformityAnalysis::visit(Operation *op) {
  if (op->getNumRegions() == 0) {
    for (Value result : op->getResults())
      merge(result, strideOfArithmetic(op));
    return;
  }

  auto counted = dyn_cast<scf::ForOp>(op);
  if (counted)
    merge(counted.getInductionVar(), isUniform(counted.getStep()) ? strideOf(counted.getLowerBound()) : std::nullopt);
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      for (BlockArgument argument : block.getArguments())
        visitCopy(argument, /*diverges=*/false);
      for (Operation &inner : block)
        visit(&inner);
    }
  }
  bool diverges = !all_of(controlsOf(op), [&](Value control) { return isUniform(control); });
  for (Value result : op->getResults())
    visitCopy(result, diverges);
}

UniformityAnalysis::Stride UniformityAnalysis::strideOfArithmetic(Operation *op) {
  if (auto index = dyn_cast<gpu::GlobalIdOp>(op))
    return index.getDimension() == gpu::Dimension::x ? 1 : 0;
  if (isa<gpu::ThreadIdOp, gpu::LaneIdOp>(op))
    return 1;
  if (isa<SyncCountOp, SyncBallotOp, SyncReduceOp>(op))
    return 0;
  if (auto shuffle = dyn_cast<SyncShuffleOp>(op)) {
    bool broadcasts = shuffle.getDirection() == Direction::Index && isUniform(shuffle.getAmount());
    return broadcasts || isUniform(shuffle.getValue()) ? Stride(0) : std::nullopt;
  }
  auto load = dyn_cast<MemLoadOp>(op);
  auto atomic = dyn_cast<MemAtomicOp>(op);
  if ((atomic && atomic.getAction() != AtomicAction::Load) ||
      (load && load.getRoot().getType().getSpace() == Space::Local))
    return std::nullopt;
  if (all_of(op->getOperands(), [&](Value operand) { return isUniform(operand); }))
    return 0;
  if (any_of(op->getOperands(), [&](Value operand) { return isVarying(operand); }))
    return std::nullopt;

  Type type = op->getResult(0).getType();
  if (!type.isSignlessInteger() || type.isInteger(1))
    return std::nullopt;
  auto wrap = [&](uint64_t stride) { return llvm::SignExtend64(stride, type.getIntOrFloatBitWidth()); };
  auto stride = [&](unsigned position) {
    return static_cast<uint64_t>(strideOf(op->getOperand(position)).value_or(0));
  };
  APInt constant;
  bool byConstant = op->getNumOperands() == 2 && matchPattern(op->getOperand(1), m_ConstantInt(&constant));
  if (isa<arith::AddIOp>(op))
    return wrap(stride(0) + stride(1));
  if (isa<arith::SubIOp>(op))
    return wrap(stride(0) - stride(1));
  if (isa<arith::MulIOp>(op) && byConstant)
    return wrap(stride(0) * constant.getZExtValue());
  if (isa<arith::ShLIOp>(op) && byConstant && constant.ult(64))
    return wrap(stride(0) << constant.getZExtValue());
  if (isa<arith::TruncIOp, arith::IndexCastOp>(op))
    return wrap(stride(0));

  // An extension keeps the stride if no lane has wrapped. A range shows that only where the first lane's value is a
  // real one, which a loop that it has left, or a branch that it did not take, does not promise.
  if (!isa<arith::ExtSIOp, arith::ExtUIOp>(op))
    return std::nullopt;
  Value narrow = op->getOperand(0);
  Range range = ranges.of(narrow);
  bool mayWrap = isa<arith::ExtUIOp>(op) ? range.low < 0 : range == Range::full(narrow.getType());
  return mayWrap || !isDirectlyFromIndex(narrow) ? std::nullopt : Stride(stride(0));
}

/// Whether the part of `value` that is not uniform comes from the index by arithmetic alone.
bool UniformityAnalysis::isDirectlyFromIndex(Value value, unsigned depth) const {
  Operation *op = value.getDefiningOp();
  if (isUniform(value))
    return true;
  return op && op->getNumRegions() == 0 && depth < 8 &&
         all_of(op->getOperands(), [&](Value operand) { return isDirectlyFromIndex(operand, depth + 1); });
}

} // namespace kern
