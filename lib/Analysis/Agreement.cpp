#include "kern/Analysis/Agreement.h"

#include "kern/Analysis/Flow.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern {

Team teamNeededBy(Operation *op) {
  Team team = Team::Thread;
  op->walk([&](Operation *inner) {
    if (inner->hasTrait<GroupCollective>())
      team = Team::Group;
    else if (inner->hasTrait<WarpCollective>())
      team = Team::Warp;
    return team == Team::Group ? WalkResult::interrupt() : WalkResult::advance();
  });
  return team;
}

static bool mayAcquire(Operation *op) {
  auto visit = [](Operation *inner) {
    bool found = TypeSwitch<Operation *, bool>(inner)
                     .Case<AtomicOp, MemAtomicOp>([](auto atomic) { return acquires(atomic.getOrder()); })
                     .Default(isa<FenceOp>(inner));
    return found ? WalkResult::interrupt() : WalkResult::advance();
  };
  return op->walk(visit).wasInterrupted();
}

// Each walk can only move values toward smaller teams, so the walks end.
AgreementAnalysis::AgreementAnalysis(Operation *kernel, GroupLayout layout) : layout(std::move(layout)) {
  for (changed = true; std::exchange(changed, false); hasAcquired = false)
    for (Operation &op : kernel->getRegion(0).front())
      visit(&op);
}

Team AgreementAnalysis::ofAll(ValueRange values) const {
  Team team = Team::Group;
  for (Value value : values)
    team = std::max(team, of(value));
  return team;
}

void AgreementAnalysis::narrow(Value value, Team team) {
  if (team > of(value) && (team == Team::Thread || layout.warps > 1)) {
    teams[value] = team;
    changed = true;
  }
}

Team AgreementAnalysis::ofResults(Operation *op) {
  Team operands = ofAll(op->getOperands());
  auto loaded = [&](auto memory) { return memory.getSpace() == Space::Local || hasAcquired ? Team::Thread : operands; };
  return TypeSwitch<Operation *, Team>(op)
      .Case([&](ThreadIdOp id) {
        auto axis = static_cast<size_t>(id.getAxis().value_or(0));
        if (layout.shape[axis] == 1)
          return Team::Group;
        return axis + 1 < layout.shape.size() && layout.keepsWarpsInRows() ? Team::Warp : Team::Thread;
      })
      .Case<WarpLaneOp, gpu::ThreadIdOp, gpu::LaneIdOp, AtomicOp, MemAtomicOp, AsmOp>([](auto) { return Team::Thread; })
      .Case<WarpIdOp, gpu::SubgroupIdOp, WarpBallotOp, SyncBallotOp, WarpReduceOp, SyncReduceOp>(
          [](auto) { return Team::Warp; })
      .Case<GroupTallyOp, SyncCountOp>([](auto) { return Team::Group; })
      .Case<WarpMatchOp, SyncMatchOp>([&](auto) { return std::max(operands, Team::Warp); })
      .Case([&](WarpShuffleOp shuffle) {
        int64_t fewestLanes = (layout.threads - 1) % layout.warpSize + 1;
        APInt lane;
        bool exists = matchPattern(shuffle.getSource(), m_ConstantInt(&lane)) && lane.ult(fewestLanes);
        return exists ? std::min(operands, Team::Warp) : operands;
      })
      .Case<LoadOp, LoadVectorOp>([&](auto load) { return loaded(cast<ViewType>(load.getView().getType())); })
      .Case([&](MemLoadOp load) { return loaded(load.getRoot().getType()); })
      .Default(operands);
}

void AgreementAnalysis::visit(Operation *op) {
  if (op->getNumRegions() == 0) {
    for (Value result : op->getResults())
      narrow(result, ofResults(op));
    hasAcquired = (hasAcquired && !op->hasTrait<GroupCollective>()) || mayAcquire(op);
    return;
  }

  auto visitCopy = [&](Value value) {
    for (OpOperand *source : incomingOperands(value))
      narrow(value, of(source->get()));
  };
  if (!contents.contains(op))
    contents[op] = {.need = teamNeededBy(op), .acquires = mayAcquire(op)};
  Contents within = contents.lookup(op);
  // Any region may be skipped or repeated.
  bool mayHaveAcquired = hasAcquired || within.acquires;
  auto counted = dyn_cast<scf::ForOp>(op);
  if (counted)
    narrow(counted.getInductionVar(), ofAll({counted.getLowerBound(), counted.getStep()}));
  for (Region &region : op->getRegions()) {
    for (Block &block : region) {
      hasAcquired = mayHaveAcquired;
      llvm::for_each(block.getArguments(), visitCopy);
      for (Operation &inner : block)
        visit(&inner);
    }
  }
  hasAcquired = mayHaveAcquired;
  Team control = std::min(ofAll(controlsOf(op)), within.need);
  for (Value result : op->getResults()) {
    narrow(result, control);
    visitCopy(result);
  }
}

} // namespace kern
