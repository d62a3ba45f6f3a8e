#include "FirstTurns.h"

#include "kern/Analysis/Flow.h"
#include "kern/Analysis/Uniformity.h"
#include "kern/Dialect/LLVM.h"
#include "kern/Transforms/Loops.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace kern;

/// Whether, in the first turn, the lanes would agree on a quarter of what they compute apart in some inner loop.
static bool gainsFromFirstTurn(LoopLikeOpInterface loop, const UniformityAnalysis &lanes) {
  DenseSet<Value> shared;
  for (auto [first, carried] : zip_equal(loop.getInits(), loop.getRegionIterArgs()))
    if (lanes.isUniform(first))
      shared.insert(carried);
  auto isShared = [&](Value value) { return lanes.isUniform(value) || shared.contains(value); };
  DenseMap<Operation *, int64_t> balances;
  loop->walk([&](Operation *op) {
    if (op->getNumResults() != 1 || !lanes.isVarying(op->getResult(0)))
      return;
    bool becomesShared = isSpeculable(op) && all_of(op->getOperands(), isShared);
    if (becomesShared)
      shared.insert(op->getResult(0));
    if (auto inner = op->getParentOfType<LoopLikeOpInterface>(); inner && inner != loop && op != loop)
      balances[inner] += becomesShared ? 3 : -1;
  });
  return any_of(make_second_range(balances), [](int64_t balance) { return balance >= 0; });
}

static void peel(scf::WhileOp loop) {
  OpBuilder builder(loop);
  IRMapping first;
  auto copy = [&](Block &block, ValueRange arguments) {
    first.map(block.getArguments(), arguments);
    for (Operation &op : block.without_terminator())
      builder.clone(op, first);
    return map_to_vector(block.getTerminator()->getOperands(), [&](Value x) { return first.lookupOrDefault(x); });
  };
  SmallVector<Value> tested = copy(*loop.getBeforeBody(), loop.getInits());
  ValueRange passed = ValueRange(tested).drop_front();
  auto goesOn = scf::IfOp::create(builder, loop.getLoc(), loop.getResultTypes(), tested.front(), true, true);
  loop->replaceAllUsesWith(goesOn);
  builder.setInsertionPointToEnd(goesOn.elseBlock());
  scf::YieldOp::create(builder, loop.getLoc(), passed);
  builder.setInsertionPointToEnd(goesOn.thenBlock());
  loop.getInitsMutable().assign(copy(*loop.getAfterBody(), passed));
  loop->moveBefore(scf::YieldOp::create(builder, loop.getLoc(), loop.getResults()));
}

void kern::peelFirstTurns(gpu::GPUFuncOp kernel) {
  constexpr int64_t kMostCostToCopy = 1000;
  if (costOf(kernel) > kMostCostToCopy)
    return;
  UniformityAnalysis lanes(kernel);
  auto gains = [&](LoopLikeOpInterface loop) { return gainsFromFirstTurn(loop, lanes); };
  for (Operation *loop : filter_to_vector(kernel.getBody().getOps<LoopLikeOpInterface>(), gains)) {
    auto counted = dyn_cast<scf::ForOp>(loop);
    peel(counted ? rewriteAsWhile(counted, /*mayOverflow=*/false) : cast<scf::WhileOp>(loop));
  }
}
