// The interpreter's branches and exits. They come out as scf, with flags in place of exits.
#include "Interpreter.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace kern {

//===----------------------------------------------------------------------===//
// The state
//===----------------------------------------------------------------------===//

State::Slice Interpreter::variables(Copy copy) { return {&state, static_cast<ptrdiff_t>(startOf(copy)), slotCount}; }

void Interpreter::clearVariables(Copy copy) { state.clear(startOf(copy), slotCount); }

void Interpreter::moveVariables(Copy from, Copy to) { state.move(startOf(from), startOf(to), slotCount); }

/// On a path that runs, no exit has been taken.
void Interpreter::startRunning() {
  state[kRunning] = boolean(true);
  state[kLeftLoop] = state[kContinued] = state[kReturned] = boolean(false);
  state[kResult] = {};
  clearVariables(kAtBreak);
  clearVariables(kAtContinue);
}

LogicalResult Interpreter::leaveLoop() {
  moveVariables(kLive, kAtBreak);
  state[kRunning] = boolean(false);
  state[kLeftLoop] = boolean(true);
  return success();
}

LogicalResult Interpreter::leaveIteration() {
  moveVariables(kLive, kAtContinue);
  state[kRunning] = boolean(false);
  state[kContinued] = boolean(true);
  return success();
}

LogicalResult Interpreter::leaveFunction(const Abstract &outputs) {
  clearVariables(kLive);
  state[kRunning] = boolean(false);
  state[kLeftLoop] = state[kReturned] = boolean(true);
  state[kContinued] = boolean(false);
  state[kResult] = outputs;
  return success();
}

LogicalResult Interpreter::endPath() {
  state.clear(0, state.size());
  return success();
}

//===----------------------------------------------------------------------===//
// Branches
//===----------------------------------------------------------------------===//

Interpreter::Result Interpreter::run(RoutineOpInterface routine, Abstracts arguments) {
  Abstract none = Abstract::ofKind(Kind::None);
  if (failed(declareVariables(routine, arguments)) || failed(runRegion(routine.getBodyRegion())) ||
      failed(ifRunning([&] { return leaveFunction(outputsWith(none)); })))
    return failure();

  loc = routine.getLoc();
  std::vector<Abstract> outputs(1 + cellCount);
  outputs.front() = none;
  if (!state[kResult].is(Kind::Dead)) {
    outputs = state[kResult].items();
    lastRaise.reset();
  }
  if (outputs.front().is(Kind::Conflict))
    return error() << "the result of " << quote(sourceName(routine.getName())) << " " << whyConflict(outputs.front());
  for (auto [last, first] : zip_equal(drop_begin(outputs), arguments.take_back(cellCount)))
    if (last == first)
      last = {};
  return Abstract::ofItems(Kind::Outputs, std::move(outputs));
}

Specializer::Specialization Interpreter::findings() const {
  auto isAssigned = [&](unsigned cell) { return assignedAt.contains(kFirstCell + cell); };
  return {.certainRaise = lastRaise,
          .hidden = to_vector<0>(make_first_range(hidden)),
          .changedParameters = to_vector<0>(changedParameters),
          .assignedCells = llvm::filter_to_vector<0>(llvm::seq(cellCount), isAssigned),
          .changesParts = changedAt != 0};
}

LogicalResult Interpreter::runRegion(Region &region) {
  for (Block &block : region)
    for (Block::iterator next = block.begin(); next != block.end();)
      if (failed(runOps(block, next, next, 0)))
        return failure();
  return success();
}

/// Whether `end`, or an op after it, uses what an op from `begin` on has computed.
static bool isUsedFrom(Block::iterator begin, Block::iterator end) {
  auto isLater = [&](Operation *user) {
    return !end->getBlock()->findAncestorOpInBlock(*user)->isBeforeInBlock(&*end);
  };
  return std::any_of(begin, end,
                     [&](Operation &op) { return !isa<VarOp, LiteralOp>(op) && any_of(op.getUsers(), isLater); });
}

/// What follows an exit goes into a branch, where later passes can see that the exit guards it. Their time grows with
/// the depth, though, so after many `exits` this returns to the level of `first`, with `next` short of the end.
LogicalResult Interpreter::runOps(Block &block, Block::iterator &next, Block::iterator first, unsigned exits) {
  constexpr unsigned kMostNestedExits = 32;
  for (; next != block.end(); ++next) {
    if (state[kRunning].integer() == 1) {
      if (failed(execute(*next)))
        return failure();
      continue;
    }
    if (exits > 0 && exits % kMostNestedExits == 0 && !isUsedFrom(first, next))
      return success();
    Block::iterator rest = std::exchange(next, block.end());
    return ifRunning([&] { return runOps(block, next = rest, exits == 0 ? rest : first, exits + 1); });
  }
  return success();
}

LogicalResult Interpreter::ifRunning(Action action) {
  return branch(
      state[kRunning],
      [&] {
        startRunning();
        return action();
      },
      [&] {
        state[kRunning] = boolean(false);
        clearVariables(kLive);
        return success();
      });
}

// NOLINTNEXTLINE(performance-unnecessary-value-param): the condition is often a field of the state, which changes.
LogicalResult Interpreter::branch(Abstract condition, Action ifTrue, Action ifFalse) {
  if (condition.is(Kind::Dead))
    return success();
  if (condition.constant)
    return condition.integer() == 1 ? ifTrue() : ifFalse();

  // The regions are filled under a draft of the op, since its results are not known until then.
  Location start = loc;
  OpBuilder::InsertionGuard guard(builder);
  auto draft = scf::IfOp::create(builder, start, TypeRange(), condition.value, true, true);
  std::array<State, 2> ends = {state, state};
  for (unsigned side : {0, 1}) {
    state = std::move(ends[side]);
    builder.setInsertionPointToEnd(&draft->getRegion(side).front());
    if (failed(side == 0 ? ifTrue() : ifFalse()))
      return failure();
    ends[side] = std::move(state);
  }

  loc = start;
  state = ends[0];
  std::array<SmallVector<Value>, 2> yields;
  SmallVector<size_t> open;
  for (size_t field : ends[0].differences(ends[1])) {
    const Abstract &x = ends[0].at(field);
    const Abstract &y = ends[1].at(field);
    // A flag that says which branch was taken is the condition itself, which lets later passes see what guards what.
    if (field < kResult && x.constant && y.constant) {
      builder.setInsertionPoint(draft);
      state[field] = x.integer() == 1 ? condition : emit<NotOp>(condition);
      continue;
    }
    state[field] = join(withHoles(x, &draft.getThenRegion()), withHoles(y, &draft.getElseRegion()));
    open.push_back(field);
    for (unsigned side : {0, 1}) {
      builder.setInsertionPointToEnd(&draft->getRegion(side).front());
      if (failed(appendValues(state[field], ends[side].at(field), yields[side])))
        return failure();
    }
  }

  builder.setInsertionPointAfter(draft);
  auto ifOp = scf::IfOp::create(builder, start, ValueRange(yields[0]).getTypes(), condition.value, false, false);
  for (unsigned side : {0, 1}) {
    ifOp->getRegion(side).takeBody(draft->getRegion(side));
    builder.setInsertionPointToEnd(&ifOp->getRegion(side).front());
    scf::YieldOp::create(builder, start, yields[side]);
  }
  draft.erase();
  ValueRange results = ifOp.getResults();
  for (size_t field : open)
    state[field] = fillHoles(state[field], results);
  return success();
}

} // namespace kern
