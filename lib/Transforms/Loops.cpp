#include "kern/Transforms/Loops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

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
