#include "Barriers.h"

#include "../Portable/Guard.h"
#include "kern/Analysis/Agreement.h"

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

void liftBarriersFromBranches(gpu::GPUModuleOp kernels) {
  kernels.walk([](scf::IfOp choice) {
    if (holdsBarrier(choice))
      flatten(choice);
  });
}

} // namespace kern::opencl
