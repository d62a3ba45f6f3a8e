// The interpreter's loops. They come out as scf, or unrolled.
#include "Interpreter.h"

#include "kern/ABI/Launch.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;

namespace kern {

static constexpr int64_t kMaxUnrolledCopies = 65536;

/// Ends an iteration: the paths that took `continue` run again.
LogicalResult Interpreter::mergeContinues() {
  return branch(
      state[kContinued],
      [&] {
        moveVariables(kAtContinue, kLive);
        startRunning();
        return success();
      },
      [&] {
        state[kContinued] = boolean(false);
        clearVariables(kAtContinue);
        return success();
      });
}

/// Once every path has left the loop, those that did not return run again.
LogicalResult Interpreter::finishLoop() {
  Abstract returned = state[kReturned];
  moveVariables(kAtBreak, kLive);
  if (returned.is(Kind::Dead))
    return endPath();
  if (variables(kLive)[kMarker].is(Kind::Dead))
    return leaveFunction(state[kResult]);
  state[kRunning] = emit<NotOp>(returned);
  state[kLeftLoop] = returned;
  state[kContinued] = boolean(false);
  return success();
}

/// Whether `loop` may end before its counter does.
static bool hasExit(Operation *loop) {
  auto visit = [&](Operation *op) {
    Operation *owner = op->getParentOp();
    while (isa<BreakOp>(op) && isa<IfOp>(owner))
      owner = owner->getParentOp();
    return isa<ReturnOp>(op) || (isa<BreakOp>(op) && owner == loop) ? WalkResult::interrupt() : WalkResult::advance();
  };
  return loop->walk(visit).wasInterrupted();
}

static bool narrowsWeakFloat(const Abstract &before, const Abstract &after) {
  if (before.weak && isFloat(before.type))
    return after.is(Abstract::Kind::Number) && !after.type.isF64();
  return any_of(zip(before.items(), after.items()), [](auto pair) { return std::apply(narrowsWeakFloat, pair); });
}

/// `bounds` are the first, the end and the step of the counter, or empty. Without an exit, a counted loop is an
/// scf.for. Any other loop is an scf.while that does all its work in the first region, and passes on both the variables
/// of the next iteration and those at its exit. So a variable that is dead after the loop is never merged with its old
/// value.
LogicalResult Interpreter::runLoop(Operation *op, Abstracts bounds, LoopBody body) {
  Location start = loc;
  bool isFor = !bounds.empty() && !hasExit(op);
  State before = state;
  std::vector<Abstract> header(variables(kLive).begin(), variables(kLive).end());
  SmallVector<unsigned> pending;
  op->walk([&](AssignOp assign) {
    unsigned slot = slots.lookup(assign.getVariable());
    header[slot] = withoutConstants(header[slot]);
    if (changedByLoop.contains({op, slot}) && header[slot].is(Kind::Number))
      header[slot] = withHoles(header[slot]);
    if (header[slot].is(Kind::Unassigned) && !std::exchange(header[slot].pending, true))
      pending.push_back(slot);
  });
  int64_t readsBefore = pendingReads;

  // The body is typed again until the variables' shapes at its end are those at its start.
  OpBuilder::InsertPoint outside = builder.saveInsertionPoint();
  auto draft = scf::ExecuteRegionOp::create(builder, start, TypeRange());
  Region &region = draft.getRegion();
  int64_t copiesBefore = engine.unrolledCopies;
  for (bool stable = false; !stable;) {
    region.dropAllReferences();
    region.getBlocks().clear();
    engine.unrolledCopies = copiesBefore;
    pendingReads = readsBefore;
    SmallVector<Type> types;
    if (!bounds.empty())
      types.push_back(isFor ? builder.getI64Type() : bounds[0].type);
    for (const Abstract &shape : header)
      appendHoleTypes(shape, types);
    auto *block = new Block();
    region.push_back(block);
    block->addArguments(types, SmallVector<Location>(types.size(), start));
    builder.setInsertionPointToEnd(block);

    ValueRange arguments = block->getArguments().drop_front(bounds.empty() ? 0 : 1);
    state = before;
    loc = start;
    for (auto [live, shape] : zip_equal(variables(kLive), header))
      live = fillHoles(shape, arguments);
    LogicalResult ran = success();
    if (bounds.empty()) {
      ran = body({});
    } else if (isFor) {
      ran = body(emit<BitcastOp>(bounds[0].type, Value(block->getArgument(0))));
    } else {
      Abstract counter = known(block->getArgument(0));
      ran = branch(
          emit<CmpOp>(Predicate::Lt, counter, bounds[1]), [&] { return body(counter); }, [&] { return leaveLoop(); });
    }
    loc = start;
    if (failed(ran) || failed(mergeContinues()))
      return failure();

    std::vector<Abstract> joined;
    for (auto [shape, end] : zip_equal(header, variables(kLive)))
      joined.push_back(join(shape, withHoles(end, &region)));
    stable = joined == header;
    // A weak float that meets an integer gives f64, which must not stick if that float turns out to be narrower.
    bool narrowedAny = any_of(zip_equal(header, joined), [](auto pair) { return std::apply(narrowsWeakFloat, pair); });
    for (auto [shape, next] : zip_equal(header, joined))
      if (!narrowedAny || narrowsWeakFloat(shape, next))
        shape = next;
    // The read that ended the last path is of a variable that reads 0 after all.
    if (stable && pendingReads > readsBefore && is_contained(pending, lastPendingRead))
      header[lastPendingRead].pending = stable = false;
  }
  for (auto [slot, shape] : enumerate(header))
    if (shape.isHole())
      changedByLoop.insert({op, slot});
  for (unsigned slot : pending)
    header[slot].pending = variables(kAtBreak)[slot].pending = false;

  SmallVector<Value> next;
  if (!bounds.empty() && !isFor)
    next.push_back(emit<AddOp>(Value(region.getArgument(0)), index(1)).value);
  for (auto [shape, end] : zip_equal(header, variables(kLive)))
    if (failed(appendValues(shape, end, next)))
      return failure();
  size_t carried = next.size();
  SmallVector<Abstract *> exits;
  if (isFor) {
    scf::YieldOp::create(builder, start, next);
  } else {
    bool canLeave = state[kLeftLoop].integer().value_or(state[kLeftLoop].value ? 1 : 0) == 1;
    Value again = materialize(canLeave ? emit<NotOp>(state[kLeftLoop]) : boolean(true));
    if (!canLeave)
      (void)endPath();
    exits = {&state[kReturned], &state[kResult]};
    append_range(exits, make_pointer_range(variables(kAtBreak)));
    for (Abstract *exit : exits) {
      Abstract end = std::exchange(*exit, withHoles(*exit, &region));
      if (failed(appendValues(*exit, end, next)))
        return failure();
    }
    scf::ConditionOp::create(builder, start, again, next);
  }

  builder.restoreInsertionPoint(outside);
  SmallVector<Value> initial;
  if (!bounds.empty() && !isFor)
    initial.push_back(materialize(bounds[0]));
  for (auto [slot, shape] : enumerate(header))
    if (failed(appendValues(shape, before.at(startOf(kLive) + slot), initial)))
      return failure();

  if (isFor) {
    auto signless = [&](const Abstract &bound) -> Value {
      return BitcastOp::create(builder, start, builder.getI64Type(), materialize(bound));
    };
    Value lower = signless(bounds[0]);
    Value upper = signless(bounds[1]);
    auto loop = scf::ForOp::create(builder, start, lower, upper, signless(bounds[2]), initial);
    loop.getRegion().takeBody(region);
    draft.erase();
    ValueRange results = loop.getResults();
    state = before;
    for (auto [live, shape] : zip_equal(variables(kLive), header))
      live = fillHoles(shape, results);
    return success();
  }

  auto loop = scf::WhileOp::create(builder, start, ValueRange(next).getTypes(), initial);
  loop.getBefore().takeBody(region);
  draft.erase();
  Block *after =
      builder.createBlock(&loop.getAfter(), {}, loop.getResultTypes(), SmallVector<Location>(next.size(), start));
  scf::YieldOp::create(builder, start, after->getArguments().take_front(carried));
  builder.restoreInsertionPoint(outside);
  ValueRange results = loop.getResults().drop_front(carried);
  for (Abstract *exit : exits)
    *exit = fillHoles(*exit, results);
  return finishLoop();
}

LogicalResult Interpreter::runWhile(WhileOp op) {
  return runLoop(op, {}, [&](const Abstract &) {
    return failure(failed(runRegion(op.getConditionRegion())) ||
                   failed(ifRunning([&] { return runRegion(op.getBody()); })));
  });
}

/// Saturates at the largest si64, which no loop reaches.
Abstract Interpreter::tripCount(const Abstract &range) {
  const Abstract &start = range.items()[0];
  const Abstract &stop = range.items()[1];
  const Abstract &step = range.items()[2];
  Type magnitude = builder.getIntegerType(64, /*isSigned=*/false);
  Abstract rising = emit<CmpOp>(Predicate::Gt, step, index(0));
  Abstract low = emit<WhereOp>(rising, start, stop);
  Abstract high = emit<WhereOp>(rising, stop, start);
  Abstract span = emit<CastOp>(magnitude, emit<SubOp>(emit<SubOp>(high, low), index(1)));
  Abstract steps = emit<FloorDivOp>(span, emit<CastOp>(magnitude, emit<AbsOp>(step)));
  steps = emit<MinOp>(steps, emit<CastOp>(magnitude, index(INT64_MAX - 1)));
  return emit<WhereOp>(emit<CmpOp>(Predicate::Lt, low, high), emit<AddOp>(emit<CastOp>(step.type, steps), index(1)),
                       index(0));
}

LogicalResult Interpreter::runUnrolled(ForOp op, int64_t count, function_ref<Result(int64_t)> item) {
  if (count > kMaxUnrolledCopies - engine.unrolledCopies)
    return error() << "unrolling makes more than " << kMaxUnrolledCopies << " copies in all; use a plain loop";
  engine.unrolledCopies += count;
  for (int64_t number = 0; number < count && state[kRunning].integer() != 0; ++number) {
    auto iterate = [&]() -> LogicalResult {
      loc = op.getLoc();
      changedByLoop.clear();
      KERN_TRY(value, item(number));
      define(op.getBody().getArgument(0), value);
      return failure(failed(runRegion(op.getBody())) || failed(mergeContinues()));
    };
    if (failed(ifRunning(iterate)))
      return failure();
  }
  return failed(ifRunning([&] { return leaveLoop(); })) ? failure() : finishLoop();
}

/// The most that `value` can be, if it is plainly positive: a product of constants and numbers of groups.
static std::optional<int64_t> boundOfPositive(Value value) {
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return constant.isStrictlyPositive() ? std::optional(constant.getSExtValue()) : std::nullopt;
  if (value.getDefiningOp<GroupCountOp>())
    return kMaxGroupCount;
  auto product = value.getDefiningOp<MulOp>();
  std::optional<int64_t> x = product ? boundOfPositive(product->getOperand(0)) : std::nullopt;
  std::optional<int64_t> y = x ? boundOfPositive(product->getOperand(1)) : std::nullopt;
  return x && y ? llvm::checkedMul(*x, *y) : std::nullopt;
}

LogicalResult Interpreter::runFor(ForOp op) {
  KERN_TRY(source, asItems(operand(op.getItems())));
  if (source.is(Kind::Tuple) || isa_and_present<ArrayType>(source.type)) {
    KERN_TRY(items, itemsOf(source));
    return runUnrolled(op, std::ssize(items), [&](int64_t number) { return items[number]; });
  }
  bool isRange = source.is(Kind::Range);
  bool isSequence = findOperator(source, "len") && findOperator(source, "load");
  if (!isRange && !isSequence && (!source.viewType() || source.viewType().getRank() == 0))
    return error() << "cannot loop over " << source.describe() << "; a loop takes a range, a view or a tuple";

  // Only scf.for can take a longer step without overflowing.
  bool countsItself =
      isRange && !op.getUnroll() &&
      (source.items()[2].integer() == 1 || (boundOfPositive(materialize(source.items()[2])) && !hasExit(op)));
  auto item = [&](const Abstract &counter) -> Result {
    if (isRange)
      return countsItself ? counter : emit<AddOp>(source.items()[0], emit<MulOp>(counter, source.items()[2]));
    KERN_TRY(element, subscript(source, counter));
    if (!isSequence)
      cast<CheckedOpInterface>(element.value.getDefiningOp()).setUnchecked(true);
    return element;
  };
  KERN_TRY(end, countsItself ? source.items()[1] : length(source));
  SmallVector<Abstract> bounds = {countsItself ? source.items()[0] : index(0), end,
                                  countsItself ? source.items()[2] : index(1)};
  if (op.getUnroll()) {
    std::optional<int64_t> count = bounds[1].integer();
    if (!count)
      return error() << "cannot unroll a loop whose length is not known at compile time; make its bounds "
                     << "constants, or use a plain loop";
    return runUnrolled(op, *count, [&](int64_t number) { return item(index(number)); });
  }
  return runLoop(op, bounds, [&](const Abstract &counter) -> LogicalResult {
    KERN_TRY(value, item(counter));
    define(op.getBody().getArgument(0), value);
    return runRegion(op.getBody());
  });
}

} // namespace kern
