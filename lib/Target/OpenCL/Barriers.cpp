#include "Barriers.h"

#include "../Portable/Guard.h"
#include "kern/Analysis/Agreement.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace kern::opencl {

static bool holdsBarrier(Operation *op) { return teamNeededBy(op) == Team::Group; }

/// Leaves the block nothing but its barriers to do unless `condition` holds. Only loops in it may hold barriers.
static void predicate(Block &block, Value condition) {
  ImplicitLocOpBuilder builder(condition.getLoc(), condition.getContext());
  SmallVector<Operation *> ops = to_vector(make_pointer_range(block.without_terminator()));
  for (ArrayRef<Operation *> rest = ops; !rest.empty();) {
    ArrayRef<Operation *> plain = rest.take_until(holdsBarrier);
    portable::guard(builder, plain, [&] { return condition; });
    rest = rest.drop_front(plain.size());
    if (auto loop = dyn_cast_or_null<scf::WhileOp>(rest.empty() ? nullptr : rest.consume_front())) {
      predicate(*loop.getBeforeBody(), condition);
      scf::ConditionOp test = loop.getConditionOp();
      builder.setInsertionPoint(test);
      test.getConditionMutable().assign(arith::SelectOp::create(builder, condition, test.getCondition(), condition));
    }
  }
}

static void flatten(scf::IfOp choice) {
  ImplicitLocOpBuilder builder(choice.getLoc(), choice);
  Value condition = choice.getCondition();
  Value opposite = arith::XOrIOp::create(builder, condition, arith::ConstantIntOp::create(builder, 1, 1));
  for (auto [region, holds] : zip_equal(choice->getRegions(), std::array{condition, opposite})) {
    for (Block &block : region) {
      predicate(block, holds);
      choice->getBlock()->getOperations().splice(choice->getIterator(), block.getOperations(), block.begin(),
                                                 block.back().getIterator());
    }
  }
  for (auto [position, result] : llvm::enumerate(choice.getResults()))
    result.replaceAllUsesWith(arith::SelectOp::create(builder, condition, choice.thenYield().getOperand(position),
                                                      choice.elseYield().getOperand(position)));
  choice.erase();
}

/// Moves the body before the test. The trip that ends the loop then meets the body's barriers too, and does no more.
static void testAtEnd(scf::WhileOp loop) {
  scf::ConditionOp test = loop.getConditionOp();
  Block &body = *loop.getAfterBody();
  predicate(body, test.getCondition());
  for (auto [argument, value] : zip_equal(body.getArguments(), test.getArgs()))
    argument.replaceAllUsesWith(value);
  test->getBlock()->getOperations().splice(test->getIterator(), body.getOperations(), body.begin(),
                                           body.back().getIterator());
  test.getArgsMutable().append(loop.getYieldOp().getOperands());

  OpBuilder builder(loop);
  auto passOn = [&](OpBuilder &inside, Location place, ValueRange values) {
    scf::YieldOp::create(inside, place, values.drop_front(loop.getNumResults()));
  };
  auto turned = scf::WhileOp::create(builder, loop.getLoc(), test.getArgs().getTypes(), loop.getInits(),
                                     /*beforeBuilder=*/nullptr, passOn);
  turned.getBefore().takeBody(loop.getBefore());
  loop.replaceAllUsesWith(turned.getResults().take_front(loop.getNumResults()));
  loop.erase();
}

/// Leaves no branch between the last barrier and the test. LLVM would merge the two, and give the loop several exits.
static void keepOneExit(scf::WhileOp loop) {
  auto last = find_if(reverse(*loop.getBeforeBody()),
                      [](Operation &op) { return isa<GroupBarrierOp>(op) || op.getNumRegions() != 0; });
  OpBuilder builder(loop.getConditionOp());
  if (!isa<GroupBarrierOp>(*last))
    GroupBarrierOp::create(builder, loop.getLoc());
}

void liftBarriersFromBranches(gpu::GPUModuleOp kernels) {
  kernels.walk([](Operation *op) {
    if (auto choice = dyn_cast<scf::IfOp>(op); choice && holdsBarrier(choice))
      flatten(choice);
    else if (auto loop = dyn_cast<scf::WhileOp>(op); loop && holdsBarrier(loop))
      testAtEnd(loop);
  });
  kernels.walk([](scf::WhileOp loop) {
    if (holdsBarrier(loop))
      keepOneExit(loop);
  });
}

} // namespace kern::opencl
