// Branches and loops in a gang. Those that the lanes agree on stay as they are; the others become masks.
#include "Widener.h"

#include "kern/Analysis/Flow.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using IntegerTest = arith::CmpIPredicate;

namespace kern {

/// A side of a branch that costs no more is run even if no lane takes it: the test would often be mispredicted.
static constexpr int64_t kUnguardedBudget = 24;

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
  for (auto [original, result] : zip_equal(op->getResults(), copy->getResults()))
    mapping[original] = result;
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

void Widener::emitBranch(scf::IfOp op) {
  Value condition = op.getCondition();
  Values results(op.getNumResults());
  auto emitSide = [&](Region &region) {
    bool isThen = &region == &op.getThenRegion();
    Value bits = vector(condition);
    llvm::SaveAndRestore outer(mask, restrict(isThen ? bits : make<arith::XOrIOp>(bits, integer(-1, bits.getType()))));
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
    if (isCheapToSpeculate(region.front(), kUnguardedBudget)) {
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
  bool elseFirst = isCheapToSpeculate(*op.elseBlock(), kUnguardedBudget);
  emitSide(elseFirst ? op.getElseRegion() : op.getThenRegion());
  emitSide(elseFirst ? op.getThenRegion() : op.getElseRegion());
  for (auto [original, result] : zip_equal(op.getResults(), results))
    mapping[original] = result ? result : make<UndefinedOp>(typeFor(original));
}

/// The loop runs until every lane has left. A lane that has left goes on computing garbage, so only the results that
/// are read after the loop are blended under the mask; the other carried values cost nothing extra.
void Widener::emitLoop(scf::WhileOp op) {
  llvm::SaveAndRestore outer(mask);
  Location start = loc;
  auto isUsed = [](Value value) { return !value.use_empty(); };
  Values results = filter_to_vector(ValueRange(op.getResults()), isUsed);
  Values passed = filter_to_vector(ValueRange(op.getAfterArguments()), isUsed);
  auto source = [&](Value value) { return incomingOperands(value).front()->get(); };

  // Both regions take their own values, then the results so far, then the mask. Vectors of i1 travel as masks do.
  auto pack = [&](Value value) { return value.getType() == vectorOf(builder.getI1Type()) ? toMask(value) : value; };
  auto unpack = [&](Value value, Value original) {
    return isBool(original.getType()) && analysis.isVarying(original) ? toBits(value) : value;
  };
  auto enter = [&](Region &region, ValueRange incoming, ValueRange originals) {
    Block *block = builder.createBlock(&region, {}, incoming.getTypes(), SmallVector<Location>(incoming.size(), start));
    for (auto [original, argument] : zip(originals, block->getArguments()))
      mapping[original] = unpack(argument, original);
    mask = block->getArguments().back();
    return ValueRange(block->getArguments().drop_front(originals.size()));
  };

  Values initial;
  for (BlockArgument argument : op.getBeforeArguments())
    initial.push_back(pack(like(source(argument), argument)));
  for (Value result : results)
    initial.push_back(pack(make<UndefinedOp>(typeFor(result))));
  initial.push_back(mask ? mask : toMask(integer(-1, vectorOf(builder.getI1Type()))));

  OpBuilder::InsertPoint outside = builder.saveInsertionPoint();
  auto draft = scf::ExecuteRegionOp::create(builder, start, TypeRange());
  ValueRange state = enter(draft.getRegion(), initial, op.getBeforeArguments());
  emitBlock(*op.getBeforeBody());
  Values forwarded = map_to_vector(passed, [&](Value argument) { return pack(like(source(argument), argument)); });
  for (auto [result, sofar] : zip(results, state))
    forwarded.push_back(make<arith::SelectOp>(toBits(mask), pack(vector(source(result))), sofar));
  forwarded.push_back(restrict(vector(op.getConditionOp().getCondition())));
  scf::ConditionOp::create(builder, start, any(forwarded.back()), forwarded);

  builder.restoreInsertionPoint(outside);
  auto loop = scf::WhileOp::create(builder, start, ValueRange(forwarded).getTypes(), initial);
  loop.getBefore().takeBody(draft.getRegion());
  draft.erase();
  state = enter(loop.getAfter(), forwarded, passed);
  emitBlock(*op.getAfterBody());
  Values next;
  for (auto [yielded, argument] : zip_equal(op.getYieldOp().getResults(), op.getBeforeArguments()))
    next.push_back(pack(like(yielded, argument)));
  append_range(next, state);
  scf::YieldOp::create(builder, start, next);

  builder.restoreInsertionPoint(outside);
  for (auto [original, result] : zip(results, loop.getResults().drop_front(passed.size())))
    mapping[original] = unpack(result, original);
}

} // namespace kern
