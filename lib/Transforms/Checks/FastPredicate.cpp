#include "FastPredicate.h"

#include "kern/Analysis/Flow.h"
#include "kern/Dialect/LowLevel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kern {

static std::optional<int64_t> smallConstant(Value value) {
  APInt constant;
  if (!matchPattern(value, m_ConstantInt(&constant)) || !constant.isSignedIntN(32))
    return std::nullopt;
  return constant.getSExtValue();
}

FastPredicate::FastPredicate(KernelOp kernel, LaunchOp launch)
    : kernel(kernel), extents(launch.getExtents()), build(OpBuilder(launch), kernel.getLoc()),
      all(build.boolean(true)) {
  if (kernel.hasGroups())
    layout.emplace(kernel.getGroupShapeAttr().asArrayRef(), targetOf(kernel));
  parameters.map(kernel.getParameters(), launch.getArguments());
  for (auto [axis, extent] : enumerate(extents)) {
    int64_t most = low::kMaxFastExtent / (layout ? layout->shape[axis] : 1);
    all = build.both(all, build.less(extent, build.number(most + 1)));
  }
  for (Value argument : launch.getArguments())
    assumeSmallExtents(argument);
}

void FastPredicate::assumeSmallExtents(Value parameter) {
  Type type = parameter.getType();
  if (auto view = dyn_cast<ViewType>(type))
    for (unsigned axis = 0; axis < view.getRank(); ++axis)
      all = build.both(all, build.less(build.extent(parameter, axis), build.number(low::kMaxFastExtent + 1)));
  if (!isStorable(type))
    for (unsigned position = 0; position < itemTypes(type).size(); ++position)
      assumeSmallExtents(build.make<GetOp>(parameter, position));
}

void FastPredicate::assumeAligned(BlockArgument view, int64_t alignment) {
  Value argument = parameters.lookup(view);
  all = build.both(all, build.divides(alignment, build.make<AddressOp>(argument)));
  for (unsigned axis = 0; axis + 1 < cast<ViewType>(view.getType()).getRank(); ++axis)
    all = build.both(all, build.divides(alignment, build.stride(argument, axis)));
}

/// The program's copy of a parameter, or of an item of one. Null for any other value.
Value FastPredicate::inProgram(Value value) {
  auto get = value.getDefiningOp<GetOp>();
  if (!get)
    return is_contained(kernel.getParameters(), value) ? parameters.lookup(value) : Value();
  Value aggregate = inProgram(get.getAggregate());
  return aggregate ? build.make<GetOp>(aggregate, get.getPosition()) : Value();
}

FastPredicate::Interval FastPredicate::point(int64_t number) {
  Value copy = build.number(number);
  return {copy, copy, static_cast<unsigned>(std::bit_width(static_cast<uint64_t>(std::abs(number))))};
}

/// For an si64 that is a parameter, a narrower one widened, or the extent of one.
std::optional<FastPredicate::Interval> FastPredicate::boundsOfParameter(Value value) {
  Value copy;
  if (auto extent = value.getDefiningOp<ExtentOp>()) {
    if (Value view = inProgram(extent.getView()))
      copy = build.extent(view, extent.getAxis());
  } else if (auto widened = value.getDefiningOp<CastOp>()) {
    if (Value narrow = inProgram(widened.getX()); narrow && holdsEveryValue(value.getType(), narrow.getType()))
      copy = build.make<CastOp>(value.getType(), narrow);
  } else if (copy = inProgram(value); copy) {
    provisos.push_back(build.less(copy, build.number(INT32_MAX)));
    provisos.push_back(build.less(build.number(INT32_MIN), copy));
  }
  return copy ? std::optional(Interval{copy, copy, value.getDefiningOp<CastOp>() ? 32U : 31U}) : std::nullopt;
}

std::optional<FastPredicate::Interval> FastPredicate::boundsOfArithmetic(Operation *op) {
  if (!isa<AddOp, SubOp, MulOp, FloorDivOp, MinOp, MaxOp>(op))
    return std::nullopt;
  std::optional<Interval> x = boundsOf(op->getOperand(0));
  std::optional<Interval> y = x ? boundsOf(op->getOperand(1)) : std::nullopt;
  if (!x || !y)
    return std::nullopt;
  unsigned bits = std::max(x->bits, y->bits);
  auto apply = [&](Value a, Value b) {
    OperationState state(build.loc, op->getName(), {a, b}, a.getType());
    return build.builder.create(state)->getResult(0);
  };
  auto ends = [&](Value lowPartner, Value highPartner, unsigned resultBits) {
    Value low = apply(x->low, lowPartner);
    return Interval{low, x->isExact() && y->isExact() ? low : apply(x->high, highPartner), resultBits};
  };

  if (isa<AddOp>(op))
    return ends(y->low, y->high, bits + 1);
  if (isa<SubOp>(op))
    return ends(y->high, y->low, bits + 1);
  if (isa<MinOp, MaxOp>(op))
    return ends(y->low, y->high, bits);
  if (isa<FloorDivOp>(op))
    return smallConstant(op->getOperand(1)).value_or(0) > 0 ? std::optional(ends(y->low, y->low, bits)) : std::nullopt;
  if (x->isExact())
    std::swap(x, y);
  if (!y->isExact())
    return std::nullopt;
  // The factor may be negative, which swaps the ends. An empty interval then becomes a wider one, which is still sound.
  Interval product = ends(y->low, y->low, x->bits + y->bits);
  if (product.isExact())
    return product;
  return Interval{build.make<MinOp>(product.low, product.high), build.make<MaxOp>(product.low, product.high),
                  product.bits};
}

static scf::ForOp loopOf(Value counter) {
  auto sign = counter.getDefiningOp<BitcastOp>();
  return sign ? loopCountedBy(sign.getX()) : nullptr;
}

static bool isPlaceInGroup(Value value) {
  return isa_and_present<ThreadIdOp, WarpIdOp, WarpLaneOp>(value.getDefiningOp());
}

/// For an index, the position of a thread or a group, or the counter of a loop.
std::optional<FastPredicate::Interval> FastPredicate::boundsOfCounter(Value value) {
  auto below = [&](Value end, unsigned bits) {
    return Interval{build.number(0), build.make<SubOp>(end, build.number(1)), bits};
  };
  if (auto index = dyn_cast<BlockArgument>(value))
    return below(extents[index.getArgNumber()], 31);
  if (auto group = value.getDefiningOp<GroupIdOp>())
    return below(extents[group.getAxis().value_or(0)], 31);
  if (layout && isPlaceInGroup(value)) {
    auto thread = value.getDefiningOp<ThreadIdOp>();
    Interval end = point(thread                            ? layout->shape[thread.getAxis().value_or(0)]
                         : value.getDefiningOp<WarpIdOp>() ? layout->warps
                                                           : std::min(layout->warpSize, layout->threads));
    return below(end.low, end.bits);
  }

  scf::ForOp loop = loopOf(value);
  auto sign = loop.getLowerBound().getDefiningOp<BitcastOp>();
  std::optional<Interval> first = exactly(loop.getLowerBound());
  first = first || !sign ? first : boundsOf(sign.getX());
  std::optional<Interval> end = exactly(loop.getUpperBound());
  if (!first || !end || loop.getUnsignedCmp() || std::max(first->bits, end->bits) > 61)
    return std::nullopt;
  Value last = build.make<SubOp>(end->low, build.number(1));
  if (std::optional<int64_t> step = smallConstant(loop.getStep()); step > 1 && first->isExact())
    last = build.make<SubOp>(last, build.make<ModOp>(build.make<SubOp>(last, first->low), build.number(*step)));
  return Interval{first->low, last, std::max({first->bits, end->bits, 31U}) + 1};
}

std::optional<FastPredicate::Interval> FastPredicate::boundsOf(Value value) {
  if (budget == 0 || !isIndex(value.getType()))
    return std::nullopt;
  --budget;
  if (std::optional<int64_t> constant = smallConstant(value))
    return point(*constant);

  std::optional<Interval> bounds;
  if (loopOf(value) || is_contained(kernel.getIndices(), value) || isPlaceInGroup(value) ||
      value.getDefiningOp<GroupIdOp>()) {
    // Intervals would miss that the two uses of a counter go together.
    if (is_contained(counters, value))
      return std::nullopt;
    counters.push_back(value);
    bounds = boundsOfCounter(value);
  } else if (auto count = value.getDefiningOp<GroupCountOp>()) {
    Value extent = extents[count.getAxis().value_or(0)];
    bounds = {extent, extent, 31};
  } else if (bounds = boundsOfParameter(value); !bounds && value.getDefiningOp()) {
    bounds = boundsOfArithmetic(value.getDefiningOp());
  }
  if (!bounds || bounds->bits > 63)
    return std::nullopt;

  for (Guard &guard : guards) {
    if (guard.subject != value || bounds->isExact())
      continue;
    guard.applied = true;
    // Guards only narrow an interval that is not empty, so `bits` still holds for every value that really occurs.
    auto shifted = [&](int64_t by) { return build.make<AddOp>(guard.bound.low, build.number(by - guard.offset)); };
    using enum Predicate;
    if (guard.predicate == Lt || guard.predicate == Le || guard.predicate == Eq)
      bounds->high = build.make<MinOp>(bounds->high, shifted(guard.predicate == Lt ? -1 : 0));
    if (guard.predicate == Gt || guard.predicate == Ge || guard.predicate == Eq)
      bounds->low = build.make<MaxOp>(bounds->low, shifted(guard.predicate == Gt ? 1 : 0));
  }
  return bounds;
}

/// The value, if it is the same for the whole launch. It may be signless, as the bounds of scf.for are.
std::optional<FastPredicate::Interval> FastPredicate::exactly(Value value) {
  if (auto sign = value.getDefiningOp<BitcastOp>(); sign && isForeignInteger(value.getType()))
    value = sign.getX();
  if (std::optional<int64_t> constant = smallConstant(value); constant && !value.getType().isUnsignedInteger())
    return point(*constant);
  size_t before = counters.size();
  std::optional<Interval> bounds = boundsOf(value);
  counters.truncate(before);
  return bounds && bounds->isExact() ? bounds : std::nullopt;
}

static Predicate mirrored(Predicate predicate) {
  using enum Predicate;
  return std::array{Eq, Ne, Gt, Ge, Lt, Le}[static_cast<size_t>(predicate)];
}

static Predicate negated(Predicate predicate) {
  using enum Predicate;
  return std::array{Ne, Eq, Ge, Gt, Le, Lt}[static_cast<size_t>(predicate)];
}

/// Gives whether the guards now say all that the condition says.
bool FastPredicate::addGuards(Value condition, bool holds, unsigned depth) {
  Operation *op = condition.getDefiningOp();
  if (!op || ++depth > 8)
    return false;
  if (isa<NotOp>(op))
    return addGuards(op->getOperand(0), !holds, depth);
  if (holds ? isa<AndOp>(op) : isa<OrOp>(op)) {
    bool first = addGuards(op->getOperand(0), holds, depth);
    return addGuards(op->getOperand(1), holds, depth) && first;
  }
  // A long `and` or `or` is still a branch, one side of which gives the opposite.
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    unsigned number = cast<OpResult>(condition).getResultNumber();
    std::array<Value, 2> sides = {branch.elseYield().getOperand(number), branch.thenYield().getOperand(number)};
    for (bool taken : {false, true}) {
      if (APInt other; !matchPattern(sides[!taken], m_ConstantInt(&other)) || other.isZero() != holds)
        continue;
      bool first = addGuards(branch.getCondition(), taken, depth);
      return addGuards(sides[taken], holds, depth) && first;
    }
  }
  auto compare = dyn_cast<CmpOp>(op);
  if (!compare || !isIndex(compare.getX().getType()))
    return false;

  Predicate predicate = holds ? compare.getPredicate() : negated(compare.getPredicate());
  Value subject = compare.getX();
  std::optional<Interval> bound = exactly(compare.getY());
  if (!bound) {
    bound = exactly(std::exchange(subject, compare.getY()));
    predicate = mirrored(predicate);
  }
  int64_t offset = 0;
  if (Operation *shift = subject.getDefiningOp(); isa_and_present<AddOp, SubOp>(shift)) {
    if (std::optional<int64_t> constant = smallConstant(shift->getOperand(1))) {
      offset = isa<AddOp>(shift) ? *constant : -*constant;
      subject = shift->getOperand(0);
    }
  }
  if (!bound || bound->bits > 61 || predicate == Predicate::Ne)
    return false;
  std::optional<Interval> range = boundsOf(subject);
  guards.push_back({subject, offset, predicate, *bound, std::exchange(counters, {})});
  return range && !range->isExact();
}

bool FastPredicate::assumeInBounds(Operation *access, Value index, Value extent) {
  guards.clear();
  counters.clear();
  provisos.clear();
  budget = 512;
  bool understood = true;
  size_t depth = 0;
  for (Region *region = access->getParentRegion(); region != &kernel.getBodyRegion();
       region = region->getParentRegion()) {
    constexpr size_t kMostGuards = 32;
    if (++depth > kMostGuards) {
      understood = false;
      break;
    }
    Operation *parent = region->getParentOp();
    if (auto branch = dyn_cast<scf::IfOp>(parent))
      understood &= addGuards(branch.getCondition(), region == &branch.getThenRegion());
    understood &= !isa<scf::WhileOp>(parent);
  }
  std::optional<Interval> length = exactly(extent);
  for (Guard &guard : guards)
    guard.applied = false;
  std::optional<Interval> bounds = length ? boundsOf(index) : std::nullopt;
  // A guard on something else that the index's counters give may keep it from its bounds.
  for (const Guard &guard : guards)
    understood &= guard.applied || none_of(guard.counters, [&](Value x) { return is_contained(counters, x); });
  if (!length || !bounds || (!understood && (!is_contained(counters, index) || isPlaceInGroup(index))))
    return false;

  Value inside = build.both(build.less(build.number(-1), bounds->low), build.less(bounds->high, length->low));
  provisos.push_back(bounds->isExact() ? inside : build.either(inside, build.less(bounds->high, bounds->low)));
  if (matchPattern(provisos.back(), m_Zero()))
    return false;
  for (Value proviso : provisos)
    all = build.both(all, proviso);
  return true;
}

} // namespace kern
