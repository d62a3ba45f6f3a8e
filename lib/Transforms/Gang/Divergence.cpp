// Branches and loops in a gang. Those that the lanes agree on stay as they are; the others become masks.
#include "Widener.h"

#include "kern/Analysis/Flow.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/Matchers.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using IntegerTest = arith::CmpIPredicate;

namespace kern {

/// Whether a side of a branch is run even if no lane takes it, since the test would often be mispredicted. A division
/// or a root alone takes as long as that.
static bool needsNoGuard(Block &side) {
  constexpr int64_t kBudget = 24;
  return isCheapToSpeculate(side, kBudget) && all_of(side, [](Operation &op) { return costOf(&op) <= 1; });
}

void Widener::emitUniform(Operation *op) {
  auto operandsOf = [&](Operation *user) {
    return map_to_vector(user->getOpOperands(), [&](OpOperand &operand) {
      SmallVector<Value, 2> targets = outgoingValues(operand);
      return targets.empty() ? scalar(operand.get()) : like(operand.get(), targets.front());
    });
  };
  auto typesOf = [&](ValueRange values) { return map_to_vector(values, [&](Value value) { return typeFor(value); }); };
  OperationState state(loc, op->getName(), operandsOf(op), typesOf(op->getResults()));
  for (size_t count = op->getNumRegions(); count > 0; --count)
    state.addRegion();
  Operation *copy = builder.create(state);

  OpBuilder::InsertionGuard guard(builder);
  for (auto [region, regionCopy] : zip_equal(op->getRegions(), copy->getRegions())) {
    if (region.empty())
      continue;
    Block *block = builder.createBlock(&regionCopy);
    for (BlockArgument argument : region.getArguments())
      mapping[argument] = block->addArgument(typeFor(argument), loc);
    emitBlock(region.front());
    Operation *end = region.front().getTerminator();
    builder.create(loc, end->getName().getIdentifier(), operandsOf(end));
  }
  define(op->getResults(), copy->getResults());
}

/// For the bounds check of a linear index: a scalar that is true if any lane, running or not, fails it. Otherwise null.
Value Widener::mayHold(Value condition) {
  auto compare = condition.getDefiningOp<arith::CmpIOp>();
  if (!compare || compare.getPredicate() != IntegerTest::uge || !analysis.isUniform(compare.getRhs()))
    return {};
  Type type = compare.getLhs().getType();
  std::optional<int64_t> stride = analysis.strideOf(compare.getLhs());
  if (!stride || !llvm::isInt<16>(*stride) || type.getIntOrFloatBitWidth() < 32)
    return {};
  Value least = scalar(compare.getLhs());
  Value most = make<arith::AddIOp>(least, integer(*stride * (shape.width - 1), type));
  if (*stride < 0)
    std::swap(least, most);
  Value wraps = make<arith::CmpIOp>(IntegerTest::ult, most, least);
  return make<arith::OrIOp>(make<arith::CmpIOp>(IntegerTest::uge, most, scalar(compare.getRhs())), wraps);
}

/// Whether all lanes usually take a branch, and masks would cost its accesses enough to pay for a copy without them. A
/// guard on the index, as at the border of a grid, is the common case.
bool Widener::isCoherent(scf::IfOp op) {
  constexpr int64_t kMostCostToCopy = 120;
  return !mask && mayBeFull && !hasLoops(op) && costOf(op) <= kMostCostToCopy &&
         any_of(*op.thenBlock(), [](Operation &inner) { return holds<MemLoadOp>(&inner); });
}

/// A scalar that is true only if every lane meets `condition`. A bound on a linear value is tested at the two end
/// lanes.
Value Widener::holdsInAll(Value condition, unsigned depth) {
  if (analysis.isUniform(condition))
    return scalar(condition);
  if (auto both = condition.getDefiningOp<arith::AndIOp>(); both && depth < 4)
    return make<arith::AndIOp>(holdsInAll(both.getLhs(), depth + 1), holdsInAll(both.getRhs(), depth + 1));
  using enum arith::CmpIPredicate;
  auto compare = condition.getDefiningOp<arith::CmpIOp>();
  if (compare && is_contained({slt, sle, sgt, sge}, compare.getPredicate())) {
    for (unsigned side : {0, 1}) {
      Value linear = compare->getOperand(side);
      if (analysis.strideOf(linear) != 1 || !analysis.isUniform(compare->getOperand(1 - side)))
        continue;
      Value first = scalar(linear);
      Value last = make<arith::AddIOp>(first, integer(shape.width - 1, first.getType()));
      std::array<Value, 2> operands = {scalar(compare.getLhs()), scalar(compare.getRhs())};
      bool boundsAbove = is_contained({slt, sle}, compare.getPredicate()) == (side == 0);
      operands[side] = boundsAbove ? last : first;
      return make<arith::AndIOp>(make<arith::CmpIOp>(compare.getPredicate(), operands[0], operands[1]),
                                 make<arith::CmpIOp>(sle, first, last));
    }
  }
  return all(vector(condition));
}

void Widener::emitBranch(scf::IfOp op) {
  if (!isCoherent(op))
    return emitMaskedBranch(op);
  auto emitPlain = [&] {
    emitBlock(*op.thenBlock());
    Values results;
    for (auto [yielded, original] : zip_equal(op.thenYield().getResults(), op.getResults()))
      results.push_back(like(yielded, original));
    return results;
  };
  auto emitMasked = [&] {
    llvm::SaveAndRestore partial(mayBeFull, !op.getElseRegion().empty());
    emitMaskedBranch(op);
    return map_to_vector(ValueRange(op.getResults()), [&](Value result) { return scalar(result); });
  };
  Values results = choose(holdsInAll(op.getCondition()), emitPlain, emitMasked);
  define(op.getResults(), results);
}

void Widener::emitMaskedBranch(scf::IfOp op) {
  Value condition = op.getCondition();
  Values results(op.getNumResults());
  auto emitSide = [&](Region &region) {
    bool isThen = &region == &op.getThenRegion();
    Value lanes = vector(condition);
    llvm::SaveAndRestore outer(mask,
                               restrict(isThen ? lanes : make<arith::XOrIOp>(lanes, integer(-1, lanes.getType()))));
    auto run = [&] {
      emitBlock(region.front());
      Values merged = results;
      for (auto [result, original, yielded] :
           zip_equal(merged, op.getResults(), region.front().getTerminator()->getOperands())) {
        if (isUndefined(yielded))
          continue;
        Value value = like(yielded, original);
        result = result ? make<arith::SelectOp>(toBits(mask), value, result) : value;
      }
      return merged;
    };
    if (needsNoGuard(region.front())) {
      results = run();
      return;
    }
    auto filled = [&](Values values) {
      for (auto [value, original] : zip_equal(values, op.getResults()))
        value = value ? value : make<UndefinedOp>(typeFor(original));
      return values;
    };
    Values merged = choose(any(mask), [&] { return filled(run()); }, [&] { return filled(results); });
    for (auto [result, value, yielded] : zip_equal(results, merged, region.front().getTerminator()->getOperands()))
      result = isUndefined(yielded) ? result : value;
  };

  if (op.getElseRegion().empty()) {
    auto emitThen = [&] {
      emitSide(op.getThenRegion());
      return Values();
    };
    // The vector comparison is made again behind the scalar test, so that only a gang near the end pays for it.
    if (Value near = mayHold(condition)) {
      Value hot = mapping[condition];
      auto emitExact = [&] {
        emit(condition.getDefiningOp());
        return emitThen();
      };
      choose(near, emitExact, [] { return Values(); });
      mapping[condition] = hot;
    } else {
      emitThen();
    }
    return;
  }

  // A side that needs no guard goes first, so that the other merges with it inside its own guard.
  bool elseFirst = needsNoGuard(*op.elseBlock());
  emitSide(elseFirst ? op.getElseRegion() : op.getThenRegion());
  emitSide(elseFirst ? op.getThenRegion() : op.getElseRegion());
  for (auto [original, result] : zip_equal(op.getResults(), results))
    mapping[original] = result ? result : make<UndefinedOp>(typeFor(original));
}

/// If `result` is the last value of a counter that every iteration adds the same constant to: that constant.
std::optional<int64_t> Widener::stepOfCounter(scf::WhileOp op, Value result) {
  auto counter = dyn_cast<BlockArgument>(incomingOperands(result).front()->get());
  if (!counter || counter.getOwner() != op.getBeforeBody() ||
      !counter.getType().isInteger(std::max(shape.maskBits, 32U)))
    return std::nullopt;
  auto origin = [&](Value value) {
    for (;;) {
      auto sources =
          filter_to_vector(incomingOperands(value), [](OpOperand *source) { return !isUndefined(source->get()); });
      bool passesThrough = value.getDefiningOp<scf::IfOp>() || value.getParentBlock() == op.getAfterBody();
      if (sources.size() != 1 || !passesThrough || value.getDefiningOp<scf::WhileOp>())
        return value;
      value = sources.front()->get();
    }
  };
  auto sum = origin(incomingOperands(counter).back()->get()).getDefiningOp<arith::AddIOp>();
  APInt step;
  if (!sum || origin(sum.getLhs()) != counter || !matchPattern(sum.getRhs(), m_ConstantInt(&step)))
    return std::nullopt;
  return step.getSExtValue();
}

/// Gives the values with which the masked loop starts. If the lanes count in step up to one bound, as in a loop that
/// strides by a group, a copy without masks runs first, for as long as all of them stay.
Widener::Values Widener::emitFullTurns(scf::WhileOp op) {
  constexpr int64_t kMostCostToCopy = 200;
  auto carry = [&](ValueRange values, ValueRange targets) {
    return map_to_vector(zip_equal(values, targets), [&](auto pair) { return like(get<0>(pair), get<1>(pair)); });
  };
  Values initial = carry(op.getInits(), op.getBeforeArguments());
  auto test = op.getConditionOp().getCondition().getDefiningOp<arith::CmpIOp>();
  if (mask || !test || analysis.strideOf(test.getLhs()) != 1 || !analysis.isUniform(test.getRhs()) ||
      !isCheapToSpeculate(*op.getBeforeBody(), kMostCostToCopy) || costOf(op) > kMostCostToCopy ||
      any_of(*op.getAfterBody(), [](Operation &inner) { return hasLoops(&inner); }))
    return initial;

  SmallVector<Type> types(ValueRange(initial).getTypes());
  auto loop = scf::WhileOp::create(builder, loc, types, initial);
  OpBuilder::InsertionGuard guard(builder);
  auto enter = [&](Region &region) {
    Block *block = builder.createBlock(&region, {}, types, SmallVector<Location>(types.size(), loc));
    define(op.getBeforeArguments(), block->getArguments());
    emitBlock(*op.getBeforeBody());
  };
  enter(loop.getBefore());
  scf::ConditionOp::create(builder, loc, holdsInAll(test), loop.getBeforeArguments());
  enter(loop.getAfter());
  define(op.getAfterArguments(), carry(op.getConditionOp().getArgs(), op.getAfterArguments()));
  emitBlock(*op.getAfterBody());
  scf::YieldOp::create(builder, loc, carry(op.getYieldOp().getResults(), op.getBeforeArguments()));
  return loop.getResults();
}

/// The loop runs until every lane has left. A lane that has left goes on computing garbage, so only the results that
/// are read after the loop are blended under the mask; the other carried values cost nothing extra. A result that
/// counts iterations is cheaper still: it grows in the lanes that go on.
void Widener::emitLoop(scf::WhileOp op) {
  llvm::SaveAndRestore outer(mask);
  Location start = loc;
  auto isUsed = [](Value value) { return !value.use_empty(); };
  Values results = filter_to_vector(ValueRange(op.getResults()), isUsed);
  Values passed = filter_to_vector(ValueRange(op.getAfterArguments()), isUsed);
  auto counters = map_to_vector(results, [&](Value result) { return stepOfCounter(op, result); });
  auto source = [&](Value value) { return incomingOperands(value).front()->get(); };

  // Both regions take their own values, then the results so far, then the mask.
  auto enter = [&](Region &region, ValueRange incoming, ValueRange originals) {
    Block *block = builder.createBlock(&region, {}, incoming.getTypes(), SmallVector<Location>(incoming.size(), start));
    for (auto [original, argument] : zip(originals, block->getArguments()))
      mapping[original] = argument;
    mask = block->getArguments().back();
    return ValueRange(block->getArguments().drop_front(originals.size()));
  };

  Values initial = emitFullTurns(op);
  define(op.getBeforeArguments(), initial);
  for (auto [result, step] : zip_equal(results, counters))
    initial.push_back(step ? vector(source(result)) : make<UndefinedOp>(typeFor(result)));
  initial.push_back(mask ? mask : integer(-1, vectorOf(builder.getI1Type())));

  OpBuilder::InsertPoint outside = builder.saveInsertionPoint();
  auto draft = scf::ExecuteRegionOp::create(builder, start, TypeRange());
  ValueRange state = enter(draft.getRegion(), initial, op.getBeforeArguments());
  emitBlock(*op.getBeforeBody());
  Value staying = restrict(vector(op.getConditionOp().getCondition()));
  Values forwarded = map_to_vector(passed, [&](Value argument) { return like(source(argument), argument); });
  for (auto [result, step, sofar] : zip(results, counters, state)) {
    if (!step)
      forwarded.push_back(make<arith::SelectOp>(toBits(mask), vector(source(result)), sofar));
    else if (*step == 1 && shape.maskBits > 1)
      forwarded.push_back(make<arith::SubIOp>(sofar, staying));
    else
      forwarded.push_back(
          make<arith::SelectOp>(toBits(staying), make<arith::AddIOp>(sofar, integer(*step, sofar.getType())), sofar));
  }
  forwarded.push_back(staying);
  scf::ConditionOp::create(builder, start, any(staying), forwarded);

  builder.restoreInsertionPoint(outside);
  auto loop = scf::WhileOp::create(builder, start, ValueRange(forwarded).getTypes(), initial);
  loop.getBefore().takeBody(draft.getRegion());
  draft.erase();
  state = enter(loop.getAfter(), forwarded, passed);
  emitBlock(*op.getAfterBody());
  Values next;
  for (auto [yielded, argument] : zip_equal(op.getYieldOp().getResults(), op.getBeforeArguments()))
    next.push_back(like(yielded, argument));
  append_range(next, state);
  scf::YieldOp::create(builder, start, next);

  builder.restoreInsertionPoint(outside);
  for (auto [original, result] : zip(results, loop.getResults().drop_front(passed.size())))
    mapping[original] = result;
}

} // namespace kern
