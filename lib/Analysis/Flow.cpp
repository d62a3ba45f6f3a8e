#include "kern/Analysis/Flow.h"

#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kern {

SmallVector<OpOperand *, 2> incomingOperands(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op = argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  unsigned position = argument ? argument.getArgNumber() : cast<OpResult>(value).getResultNumber();
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {&branch.thenYield()->getOpOperand(position), &branch.elseYield()->getOpOperand(position)};
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && value != loop.getInductionVar()) {
    position -= argument ? 1 : 0;
    return {&loop.getInitArgsMutable()[position], &loop.getBody()->getTerminator()->getOpOperand(position)};
  }
  auto loop = dyn_cast<scf::WhileOp>(op);
  if (!loop)
    return {};
  if (argument && argument.getOwner() == loop.getBeforeBody())
    return {&loop->getOpOperand(position), &loop.getYieldOp()->getOpOperand(position)};
  return {&loop.getConditionOp()->getOpOperand(position + 1)};
}

SmallVector<Value, 2> outgoingValues(OpOperand &operand) {
  Operation *user = operand.getOwner();
  bool isTerminator = isa<scf::YieldOp, scf::ConditionOp>(user);
  Operation *op = isTerminator ? user->getParentOp() : user;
  unsigned position = operand.getOperandNumber();
  if (isa<scf::IfOp>(op) && isTerminator)
    return {op->getResult(position)};
  if (auto loop = dyn_cast<scf::ForOp>(op); loop && (isTerminator || position >= loop.getNumControlOperands())) {
    position -= isTerminator ? 0 : loop.getNumControlOperands();
    return {loop.getRegionIterArg(position), loop.getResult(position)};
  }
  auto loop = dyn_cast<scf::WhileOp>(op);
  if (loop && !isa<scf::ConditionOp>(user))
    return {loop.getBeforeArguments()[position]};
  if (loop && position > 0)
    return {loop.getAfterArguments()[position - 1], loop.getResult(position - 1)};
  return {};
}

ValueRange controlsOf(Operation *op) {
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return loop.getConditionOp()->getOperands().take_front();
  auto counted = dyn_cast<scf::ForOp>(op);
  return op->getOperands().take_front(counted ? counted.getNumControlOperands() : 1);
}

scf::ForOp loopCountedBy(Value value) {
  // Upstream's lookup also gives the loop for the values that it carries.
  scf::ForOp loop = scf::getForInductionVarOwner(value);
  return loop && loop.getInductionVar() == value ? loop : nullptr;
}

bool isUndefined(Value value) { return value.getDefiningOp<UndefinedOp>() != nullptr; }

static int64_t ownCost(Operation *op) {
  if (op->hasTrait<OpTrait::ConstantLike>() || op->hasTrait<OpTrait::IsTerminator>() ||
      isa<UndefinedOp, BitcastOp, ExtentOp, MakeOp, GetOp, arith::BitcastOp>(op))
    return 0;
  if (isa<ExternOp>(op))
    return 50;
  bool divides = isa<DivOp, FloorDivOp, ModOp, FmodOp, SqrtOp, arith::DivFOp, arith::DivSIOp, arith::DivUIOp,
                     arith::RemSIOp, arith::RemUIOp, math::SqrtOp>(op);
  return divides ? 10 : 1;
}

int64_t costOf(Operation *op) {
  int64_t cost = 0;
  op->walk([&](Operation *inner) { cost += ownCost(inner); });
  return cost;
}

bool isCheapToSpeculate(Block &block, int64_t budget) {
  return all_of(block.without_terminator(),
                [&](Operation &op) { return isSpeculable(&op) && (budget -= ownCost(&op)) >= 0; });
}

bool isSpeculable(Operation *op) {
  // Upstream calls a remainder pure, though a divisor of zero traps, and only the branches around may rule that out.
  if (APInt divisor; isa<arith::RemSIOp, arith::RemUIOp>(op))
    return matchPattern(op->getOperand(1), m_ConstantInt(&divisor)) && divisor.isStrictlyPositive();
  return op->getNumRegions() == 0 && isPure(op);
}

bool hasLoops(Operation *op) { return holds<scf::ForOp, scf::WhileOp>(op); }

} // namespace kern
