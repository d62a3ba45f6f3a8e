#include "Convergence.h"

#include "Arithmetic.h"
#include "kern/Analysis/Agreement.h"
#include "kern/Analysis/Flow.h"
#include "kern/Transforms/Loops.h"

using namespace mlir;

namespace kern {

/// The place of the first collective of `team` within `op`.
static Location placeOfCollective(Operation *op, Team team) {
  Location loc = op->getLoc();
  op->walk([&](Operation *inner) {
    loc = inner->getLoc();
    return inner->getNumRegions() == 0 && teamNeededBy(inner) == team ? WalkResult::interrupt() : WalkResult::advance();
  });
  return loc;
}

/// Gives the condition again, as a value that the whole team has.
static Value vote(Arithmetic &build, Value condition, Team team, const GroupLayout &layout) {
  OpBuilder &builder = build.builder;
  Type index = indexType(builder.getContext());
  if (team == Team::Group) {
    Value count = build.make<GroupTallyOp>(index, condition);
    Value none = build.equal(count, build.number(0));
    std::string message = "only some threads of a group reach this barrier: a condition around it holds in {} of " +
                          std::to_string(layout.threads);
    AssertOp::create(builder, build.loc, build.either(none, build.equal(count, build.number(layout.threads))), message,
                     count);
    return build.make<NotOp>(none);
  }
  auto isEmpty = [&](Value holds) {
    return build.equal(build.make<WarpBallotOp>(laneSetLike(index), holds), build.asUnsigned(build.number(0)));
  };
  Value none = isEmpty(condition);
  AssertOp::create(builder, build.loc, build.either(none, isEmpty(build.make<NotOp>(condition))),
                   "only some threads of a warp reach this barrier, shuffle or vote: they disagree on a condition "
                   "around it",
                   ValueRange());
  return build.make<NotOp>(none);
}

void insertVotes(KernelOp kernel) {
  GroupLayout layout(kernel.getGroupShapeAttr().asArrayRef(), targetOf(kernel));
  AgreementAnalysis agreement(kernel, layout);
  SmallVector<std::pair<Operation *, Team>> doubtful;
  kernel.getBlock().walk([&](Operation *op) {
    if (op->getNumRegions() == 0)
      return;
    Team team = teamNeededBy(op);
    if (any_of(controlsOf(op), [&](Value control) { return agreement.of(control) > team; }))
      doubtful.emplace_back(op, team);
  });

  // A loop usually goes on under the condition that guards its body, and one vote serves both.
  DenseMap<std::tuple<Value, Team, Block *>, Value> votes;
  for (auto [op, team] : doubtful) {
    if (auto counted = dyn_cast<scf::ForOp>(op))
      op = rewriteAsWhile(counted, /*mayOverflow=*/true);
    auto loop = dyn_cast<scf::WhileOp>(op);
    Operation *user = loop ? loop.getConditionOp() : op;
    Value &voted = votes[{user->getOperand(0), team, user->getBlock()}];
    if (!voted) {
      Arithmetic build(OpBuilder(user), placeOfCollective(op, team));
      voted = vote(build, user->getOperand(0), team, layout);
    }
    user->setOperand(0, voted);
  }
}

} // namespace kern
