#include "Sentinels.h"

#include "kern/Analysis/Flow.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace kern;

/// Whether `test` is `x < best` or `x > best`, and is false if `x` is `sentinel`: that is infinite, or `best` starts as
/// the sentinel and only ever takes an `x` that passes the test.
static bool rejects(arith::CmpFOp test, Value sentinel) {
  using enum arith::CmpFPredicate;
  APFloat number(0.0);
  if (!is_contained({OLT, OGT}, test.getPredicate()) || !matchPattern(sentinel, m_ConstantFloat(&number)))
    return false;
  if (number.isInfinity() && number.isNegative() == (test.getPredicate() == OGT))
    return true;
  Value best = test.getRhs();
  if (!isa<BlockArgument>(best) || !isa<scf::ForOp>(best.getParentBlock()->getParentOp()))
    return false;
  SmallVector<OpOperand *, 2> sources = incomingOperands(best);
  auto next = sources.empty() ? nullptr : sources[1]->get().getDefiningOp<arith::SelectOp>();
  return next && sources[0]->get() == sentinel && next.getCondition() == test && next.getTrueValue() == test.getLhs() &&
         next.getFalseValue() == best;
}

/// What `op` gives on the side that does no work, where `idle` has its operands, if that takes no instruction.
static Value withoutWork(Operation *op, const IRMapping &idle, OpBuilder &builder) {
  auto operands = map_to_vector(op->getOperands(), [&](Value operand) { return idle.lookupOrDefault(operand); });
  auto constant = [&](Attribute value) {
    return arith::ConstantOp::create(builder, op->getLoc(), cast<TypedAttr>(value));
  };
  if (auto test = dyn_cast<arith::CmpFOp>(op); test && !idle.contains(test.getRhs()) && rejects(test, operands[0]))
    return constant(builder.getBoolAttr(false));
  if (isa<arith::CmpFOp, arith::CmpIOp>(op)) {
    SmallVector<Attribute> numbers(2);
    SmallVector<OpFoldResult> folded;
    bool isKnown =
        matchPattern(operands[0], m_Constant(&numbers[0])) && matchPattern(operands[1], m_Constant(&numbers[1]));
    return isKnown && succeeded(op->fold(numbers, folded)) && folded.size() == 1 && isa<Attribute>(folded[0])
               ? constant(cast<Attribute>(folded[0]))
               : Value();
  }
  for (unsigned side = 0; side < (isa<arith::SelectOp>(op) ? 1 : 2); ++side) {
    APInt truth;
    bool followsTest =
        op->getOperand(side).getDefiningOp() && op->getOperand(side).getDefiningOp()->getNumRegions() == 0;
    if (!followsTest || !isBool(operands[side].getType()) || !matchPattern(operands[side], m_ConstantInt(&truth)))
      continue;
    if (isa<arith::SelectOp>(op))
      return operands[truth.isOne() ? 1 : 2];
    return operands[truth.isOne() == isa<arith::OrIOp>(op) ? side : 1 - side];
  }
  return {};
}

void kern::sinkTestsOfSentinel(scf::IfOp branch) {
  constexpr int kMostOpsAfter = 16;
  if (branch.getNumResults() == 0)
    return;
  bool thenWorks = branch.elseBlock()->without_terminator().empty();
  if (!thenWorks && !branch.thenBlock()->without_terminator().empty())
    return;
  scf::YieldOp workEnd = thenWorks ? branch.thenYield() : branch.elseYield();
  scf::YieldOp idleEnd = thenWorks ? branch.elseYield() : branch.thenYield();
  IRMapping working;
  IRMapping idle;
  working.map(branch.getResults(), workEnd.getResults());
  idle.map(branch.getResults(), idleEnd.getResults());

  OpBuilder builder(branch);
  SmallVector<Operation *> sunk;
  Operation *op = branch->getNextNode();
  DenseSet<Operation *> passed;
  for (int count = 0; op && count < kMostOpsAfter; ++count, op = op->getNextNode()) {
    auto isInside = [&](Value operand) { return idle.contains(operand); };
    auto isAtHand = [&](Value operand) { return isInside(operand) || !passed.contains(operand.getDefiningOp()); };
    bool mayMove = isa<arith::CmpFOp, arith::CmpIOp, arith::SelectOp, arith::AndIOp, arith::OrIOp>(op) &&
                   any_of(op->getOperands(), isInside) && all_of(op->getOperands(), isAtHand);
    passed.insert(op);
    if (Value known = mayMove ? withoutWork(op, idle, builder) : Value()) {
      idle.map(op->getResult(0), known);
      idleEnd.getResultsMutable().append(known);
      workEnd.getResultsMutable().append(OpBuilder(workEnd).clone(*op, working)->getResult(0));
      sunk.push_back(op);
    }
  }
  if (sunk.empty())
    return;

  auto wider = scf::IfOp::create(builder, branch.getLoc(), workEnd.getOperandTypes(), branch.getCondition());
  wider.getThenRegion().takeBody(branch.getThenRegion());
  wider.getElseRegion().takeBody(branch.getElseRegion());
  branch->replaceAllUsesWith(wider.getResults().drop_back(sunk.size()));
  branch.erase();
  // They stay, without uses, for whoever walks the block.
  for (auto [old, result] : zip_equal(sunk, wider.getResults().take_back(sunk.size())))
    old->getResult(0).replaceAllUsesWith(result);
}
