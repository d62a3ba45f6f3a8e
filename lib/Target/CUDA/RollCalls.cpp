#include "RollCalls.h"

#include "kern/Analysis/Agreement.h"
#include "kern/Analysis/Flow.h"
#include "kern/Dialect/LowLevel.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace kern::cuda {
namespace {

/// A thread that fails just ends, which strands no barrier. But the others must not go on with what it left unwritten
/// or unsent, or they might never end. So a team counts itself at its first collective after each place that can fail.
class RollCalls {
public:
  /// Whether a member of each team may have ended since it last counted itself.
  struct Doubt {
    bool warp = false;
    bool group = false;
  };

  RollCalls(gpu::GPUFuncOp kernel, MemTrapOp failure)
      : kernel(kernel), failure(failure), builder(kernel.getLoc(), kernel),
        threads(kernel->getAttrOfType<IntegerAttr>(low::kGroupSize).getInt()) {}

  void insert() {
    visit(kernel.getBody(), {});
    for (Operation *barrier : replaced)
      barrier->erase();
  }

private:
  Doubt visit(Region &region, Doubt doubt) {
    for (Operation &op : region.getOps())
      doubt = visit(&op, doubt);
    return doubt;
  }

  Doubt visit(Operation *op, Doubt doubt) {
    if (isa<MemTrapOp, LoopLikeOpInterface>(op) && holds<MemTrapOp>(op))
      doubt = {.warp = true, .group = true};
    else if (!isa<scf::IfOp>(op))
      doubt = countBefore(op, doubt);
    if (auto loop = dyn_cast<scf::WhileOp>(op)) {
      doubt = visit(loop.getBefore(), doubt);
      visit(loop.getAfter(), doubt);
      return doubt;
    }
    // Any region may be skipped.
    Doubt after = doubt;
    for (Region &region : op->getRegions()) {
      Doubt inside = visit(region, doubt);
      after = {.warp = after.warp || inside.warp, .group = after.group || inside.group};
    }
    return after;
  }

  /// `op` may be a loop that cannot fail, for which one count is enough.
  Doubt countBefore(Operation *op, Doubt doubt) {
    Team team = teamNeededBy(op);
    if (team == Team::Group && doubt.group) {
      builder.setInsertionPoint(op);
      auto count = SyncCountOp::create(builder, builder.getI32Type(), integer(1, 1));
      count->setAttr(kRollCall, builder.getUnitAttr());
      stopUnlessEqual(count, integer(threads, 32));
      if (isa<GroupBarrierOp>(op))
        replaced.push_back(op);
      return {};
    }
    if (team == Team::Warp && doubt.warp) {
      builder.setInsertionPointToStart(&kernel.front());
      allLanes = allLanes ? allLanes : threads % 32 == 0 ? integer(-1, 32) : presentLanes();
      builder.setInsertionPoint(op);
      stopUnlessEqual(presentLanes(), allLanes);
      doubt.warp = false;
    }
    return doubt;
  }

  Value integer(int64_t value, unsigned width) { return arith::ConstantIntOp::create(builder, value, width); }
  Value presentLanes() { return SyncBallotOp::create(builder, builder.getI32Type(), integer(1, 1)); }

  void stopUnlessEqual(Value x, Value y) {
    Value differs = arith::CmpIOp::create(builder, arith::CmpIPredicate::ne, x, y);
    builder.setInsertionPointToStart(scf::IfOp::create(builder, differs).thenBlock());
    MemTrapOp::create(builder, failure.getStatus(), failure.getRecord(), ValueRange());
  }

  gpu::GPUFuncOp kernel;
  MemTrapOp failure;
  ImplicitLocOpBuilder builder;
  int64_t threads;
  Value allLanes;
  SmallVector<Operation *> replaced;
};

} // namespace

void insertRollCalls(gpu::GPUFuncOp kernel) {
  MemTrapOp failure;
  kernel.walk([&](MemTrapOp trap) { failure = trap; });
  if (failure)
    RollCalls(kernel, failure).insert();
}

} // namespace kern::cuda
