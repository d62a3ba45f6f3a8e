#include "kern/Transforms/Loops.h"

#include "kern/Analysis/Agreement.h"
#include "kern/Analysis/Flow.h"
#include "kern/Analysis/Ranges.h"
#include "kern/Dialect/LowLevel.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

scf::WhileOp kern::rewriteAsWhile(scf::ForOp op, bool mayOverflow) {
  using enum arith::CmpIPredicate;
  OpBuilder builder(op);
  Location loc = op.getLoc();
  auto isInside = [&](Value counter) -> Value {
    return arith::CmpIOp::create(builder, loc, op.getUnsignedCmp() ? ult : slt, counter, op.getUpperBound());
  };
  SmallVector<Value> initial = {op.getLowerBound()};
  append_range(initial, op.getInitArgs());
  SmallVector<Type> types(ValueRange(initial).getTypes());
  if (mayOverflow)
    initial.push_back(isInside(op.getLowerBound()));
  auto loop = scf::WhileOp::create(builder, loc, types, initial);
  ValueRange before = builder
                          .createBlock(&loop.getBefore(), {}, ValueRange(initial).getTypes(),
                                       SmallVector<Location>(initial.size(), loc))
                          ->getArguments();
  scf::ConditionOp::create(builder, loc, mayOverflow ? before.back() : isInside(before.front()),
                           before.take_front(types.size()));

  loop.getAfter().takeBody(op.getRegion());
  scf::YieldOp end = loop.getYieldOp();
  builder.setInsertionPoint(end);
  Value counter = loop.getAfterArguments().front();
  end->insertOperands(0, arith::AddIOp::create(builder, loc, counter, op.getStep()).getResult());
  if (mayOverflow) {
    Value left = arith::SubIOp::create(builder, loc, op.getUpperBound(), counter);
    end.getResultsMutable().append(arith::CmpIOp::create(builder, loc, ugt, left, op.getStep()).getResult());
  }
  op->replaceAllUsesWith(loop.getResults().drop_front());
  op.erase();
  return loop;
}

/// If `op` fails exactly when the loop's counter is not below a length: that length.
static Value lengthCheckedBy(Operation *op, scf::ForOp loop) {
  auto check = dyn_cast<scf::IfOp>(op);
  auto test = check && !check.elseBlock() ? check.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!test || test.getPredicate() != arith::CmpIPredicate::uge || test.getLhs() != loop.getInductionVar() ||
      !loop.isDefinedOutsideOfLoop(test.getRhs()) || kern::RangeAnalysis().of(test.getRhs()).low < 0)
    return {};
  return isa_and_present<kern::MemTrapOp>(check.thenYield()->getPrevNode()) ? test.getRhs() : Value();
}

void kern::hoistCounterChecks(scf::ForOp loop) {
  constexpr int64_t kMostCostToCopy = 100;
  if (loop.getUnsignedCmp() || !matchPattern(loop.getStep(), m_One()))
    return;
  SmallVector<std::pair<Operation *, Value>> checks;
  for (Operation &op : *loop.getBody())
    if (Value length = lengthCheckedBy(&op, loop))
      checks.emplace_back(&op, length);
  if (checks.empty() || any_of(*loop.getBody(), [](Operation &op) { return hasLoops(&op); }) ||
      costOf(loop) > kMostCostToCopy || teamNeededBy(loop) != Team::Thread)
    return;

  using enum arith::CmpIPredicate;
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value least = checks.front().second;
  for (Value length : drop_begin(make_second_range(checks)))
    least = arith::MinSIOp::create(builder, least, length);
  Value first = loop.getLowerBound();
  Value end = loop.getUpperBound();
  Value farthest = RangeAnalysis().of(first).low < 0 ? arith::MaxUIOp::create(builder, first, end) : end;
  auto outside = scf::IfOp::create(builder, arith::CmpIOp::create(builder, ugt, farthest, least));
  outside->setAttr(low::kRare, builder.getUnitAttr());
  // This copy fails, unless it makes no turn.
  outside.getThenBodyBuilder().clone(*loop);
  for (Operation *check : make_first_range(checks))
    check->erase();
}
