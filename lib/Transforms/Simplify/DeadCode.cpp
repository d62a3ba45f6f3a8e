#include "DeadCode.h"

#include "kern/Analysis/Flow.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace kern;

namespace {

class Liveness {
public:
  explicit Liveness(Operation *function) {
    liveOps.insert(function);
    function->walk([&](Operation *op) {
      // A loop that has no effect is taken to end.
      if (op != function && !isa<scf::SCFDialect>(op->getDialect()) && !wouldOpBeTriviallyDead(op))
        mark(op);
    });
    while (!pending.empty()) {
      Value value = pending.pop_back_val();
      mark(value.getDefiningOp() ? value.getDefiningOp() : value.getParentBlock()->getParentOp());
      for (OpOperand *source : incomingOperands(value))
        mark(source->get());
    }
  }

  bool has(Operation *op) const { return liveOps.contains(op); }
  bool has(Value value) const { return liveValues.contains(value); }

private:
  void mark(Value value) {
    if (liveValues.insert(value).second)
      pending.push_back(value);
  }

  void mark(Operation *op) {
    for (; liveOps.insert(op).second; op = op->getParentOp()) {
      if (auto loop = dyn_cast<scf::WhileOp>(op))
        mark(loop.getConditionOp().getCondition());
      for (OpOperand &operand : op->getOpOperands())
        if (outgoingValues(operand).empty())
          mark(operand.get());
    }
  }

  DenseSet<Operation *> liveOps;
  DenseSet<Value> liveValues;
  SmallVector<Value> pending;
};

} // namespace

/// The operands, arguments and results of an scf op and its terminators that only carry dead values go away.
static void eraseDeadCarries(Operation *op, const Liveness &live) {
  auto isDead = [&](OpOperand &operand) {
    SmallVector<Value, 2> targets = outgoingValues(operand);
    return !targets.empty() && none_of(targets, [&](Value target) { return live.has(target); });
  };
  auto isDeadValue = [&](Value value) {
    SmallVector<OpOperand *, 2> sources = incomingOperands(value);
    return !sources.empty() && isDead(*sources.front());
  };
  SmallVector<std::pair<Operation *, BitVector>> operands = {{op, {}}};
  SmallVector<std::pair<Block *, BitVector>> arguments;
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      operands.push_back({block.getTerminator(), {}});
      BitVector &dead = arguments.emplace_back(&block, BitVector()).second;
      for (BlockArgument argument : block.getArguments())
        dead.push_back(isDeadValue(argument));
    }
  }
  for (auto &[user, dead] : operands)
    for (OpOperand &operand : user->getOpOperands())
      dead.push_back(isDead(operand));
  SmallVector<Value> kept = filter_to_vector(ValueRange(op->getResults()), [&](Value v) { return !isDeadValue(v); });

  for (auto &[user, dead] : operands)
    user->eraseOperands(dead);
  for (auto &[block, dead] : arguments) {
    for (unsigned position : dead.set_bits())
      block->getArgument(position).dropAllUses();
    block->eraseArguments(dead);
  }
  if (kept.size() == op->getNumResults())
    return;
  OperationState state(op->getLoc(), op->getName(), op->getOperands(), ValueRange(kept).getTypes(), op->getAttrs());
  for (Region &region : op->getRegions())
    state.addRegion()->takeBody(region);
  Operation *smaller = OpBuilder(op).create(state);
  for (auto [old, result] : zip_equal(kept, smaller->getResults()))
    old.replaceAllUsesWith(result);
  op->dropAllUses();
  op->erase();
}

void kern::eraseDeadCode(Operation *function) {
  Liveness live(function);
  SmallVector<Operation *> structured;
  function->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (live.has(op) || op->hasTrait<OpTrait::IsTerminator>()) {
      if (op != function && op->getNumRegions() > 0)
        structured.push_back(op);
      return WalkResult::advance();
    }
    op->dropAllDefinedValueUses();
    op->erase();
    return WalkResult::skip();
  });
  for (Operation *op : structured)
    eraseDeadCarries(op, live);
}
