#include "kern/Transforms/Loops.h"

#include "kern/Analysis/Agreement.h"
#include "kern/Analysis/Ranges.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/IRMapping.h"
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

/// If `op` fails exactly when the loop's counter is not below a length, and quotes nothing else from the loop: that
/// length.
static Value lengthCheckedBy(Operation *op, scf::ForOp loop) {
  auto check = dyn_cast<scf::IfOp>(op);
  auto test = check && !check.elseBlock() ? check.getCondition().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!test || test.getPredicate() != arith::CmpIPredicate::uge || test.getLhs() != loop.getInductionVar() ||
      !loop.isDefinedOutsideOfLoop(test.getRhs()) || kern::RangeAnalysis().of(test.getRhs()).low < 0)
    return {};
  auto isKnown = [&](Value word) {
    auto extension = word.getDefiningOp<arith::ExtSIOp>();
    return loop.isDefinedOutsideOfLoop(word) || word.getParentBlock() == check.thenBlock() ||
           (extension ? extension.getIn() : word) == loop.getInductionVar();
  };
  auto reports = [&](Operation &inner) {
    return inner.getNumRegions() == 0 && llvm::all_of(inner.getOperands(), isKnown);
  };
  bool traps = isa_and_present<kern::MemTrapOp>(check.thenYield()->getPrevNode());
  return traps && llvm::all_of(*check.thenBlock(), reports) ? test.getRhs() : Value();
}

void kern::hoistCounterChecks(scf::ForOp loop) {
  if (loop.getUnsignedCmp() || !matchPattern(loop.getStep(), m_One()))
    return;
  SmallVector<std::pair<scf::IfOp, Value>> checks;
  for (Operation &op : loop.getBody()->without_terminator()) {
    if (Value length = lengthCheckedBy(&op, loop))
      checks.emplace_back(cast<scf::IfOp>(op), length);
    else if (op.getNumRegions() > 0 || !(isMemoryEffectFree(&op) || isa<MemLoadOp>(op)))
      break;
  }
  if (checks.empty() || teamNeededBy(loop) != Team::Thread)
    return;

  using enum arith::CmpIPredicate;
  ImplicitLocOpBuilder builder(loop.getLoc(), loop);
  Value first = loop.getLowerBound();
  Value wanted = loop.getUpperBound();
  Value end = wanted;
  for (Value length : make_second_range(checks))
    end = arith::MinSIOp::create(builder, end, length);
  if (RangeAnalysis().of(first).low < 0) {
    Value zero = arith::ConstantIntOp::create(builder, first.getType(), 0);
    end = arith::SelectOp::create(builder, arith::CmpIOp::create(builder, slt, first, zero), first, end);
  }
  loop.setUpperBound(end);

  builder.setInsertionPointAfter(loop);
  Value next = arith::MaxSIOp::create(builder, first, end);
  builder.setInsertionPointToStart(
      scf::IfOp::create(builder, arith::CmpIOp::create(builder, slt, next, wanted)).thenBlock());
  IRMapping after;
  after.map(loop.getInductionVar(), next);
  for (scf::IfOp check : make_first_range(checks)) {
    for (Operation &inner : *check.thenBlock())
      for (Value word : inner.getOperands())
        if (word.getParentBlock() == loop.getBody() && !after.contains(word))
          builder.clone(*word.getDefiningOp(), after);
    builder.clone(*check.getCondition().getDefiningOp(), after);
    builder.clone(*check, after);
    check.erase();
  }
}
