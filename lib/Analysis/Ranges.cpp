#include "kern/Analysis/Ranges.h"

#include "kern/Analysis/Flow.h"
#include "kern/Dialect/LowLevel.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern {

using Wide = __int128_t;

/// The lanes past the end of the last gang have indices too.
static constexpr int64_t kMaxGang = 1024;

static unsigned widthOf(Type type) { return type.isIndex() ? 64 : type.getIntOrFloatBitWidth(); }

Range Range::full(Type type) { return {llvm::minIntN(widthOf(type)), llvm::maxIntN(widthOf(type))}; }

static Range hull(Range a, Range b) { return {std::min(a.low, b.low), std::max(a.high, b.high)}; }

static Range exactly(std::initializer_list<Wide> ends, Type type) {
  Range full = Range::full(type);
  auto [low, high] = std::minmax(ends);
  return low < full.low || high > full.high ? full : Range{static_cast<int64_t>(low), static_cast<int64_t>(high)};
}

static IntegerAttr argumentAttribute(Value value, StringRef name) {
  auto argument = dyn_cast<BlockArgument>(value);
  auto function = argument ? dyn_cast<gpu::GPUFuncOp>(argument.getOwner()->getParentOp()) : nullptr;
  return function ? function.getArgAttrOfType<IntegerAttr>(argument.getArgNumber(), name) : nullptr;
}

Range RangeAnalysis::of(Value value) {
  // The full range stands while this one is computed, which makes a cycle through a loop harmless.
  auto [entry, isNew] = ranges.try_emplace(value, Range::full(value.getType()));
  if (!isNew)
    return entry->second;
  Range range = compute(value);
  return ranges[value] = range;
}

Range RangeAnalysis::compute(Value value) {
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return {constant.getSExtValue(), constant.getSExtValue()};
  if (IntegerAttr limit = argumentAttribute(value, low::kLimit))
    return {0, limit.getInt()};
  if (auto loop = loopCountedBy(value); loop && !loop.getUnsignedCmp()) {
    int64_t first = of(loop.getLowerBound()).low;
    return {first, static_cast<int64_t>(std::max<Wide>(first, Wide{of(loop.getUpperBound()).high} - 1))};
  }

  SmallVector<OpOperand *, 2> incoming = incomingOperands(value);
  if (Operation *op = value.getDefiningOp(); incoming.empty())
    return op && op->getNumResults() == 1 ? ofArithmetic(op, [this](Value x) { return of(x); })
                                          : Range::full(value.getType());
  if (auto argument = dyn_cast<BlockArgument>(value); argument && incoming.size() == 2)
    return ofCarried(argument);
  std::optional<Range> range;
  for (OpOperand *operand : incoming)
    if (!isUndefined(operand->get()))
      range = range ? hull(*range, of(operand->get())) : of(operand->get());
  return range.value_or(Range());
}

Range RangeAnalysis::ofArithmetic(Operation *op, function_ref<Range(Value)> of) {
  Type type = op->getResult(0).getType();
  Range full = Range::full(type);
  if (isa<gpu::GlobalIdOp>(op))
    return {0, op->getParentOfType<gpu::GPUFuncOp>()->hasAttr(low::kFast) ? low::kMaxFastExtent + kMaxGang : INT64_MAX};
  if (auto count = op->getAttrOfType<IntegerAttr>("upper_bound"); count && isa<gpu::GPUDialect>(op->getDialect()))
    return {0, count.getInt() - 1};
  if (type.isInteger(1))
    return full;

  auto binary = [&](auto combine) { return combine(of(op->getOperand(0)), of(op->getOperand(1))); };
  return TypeSwitch<Operation *, Range>(op)
      .Case([&](arith::AddIOp) {
        return binary([&](Range x, Range y) { return exactly({Wide{x.low} + y.low, Wide{x.high} + y.high}, type); });
      })
      .Case([&](arith::SubIOp) {
        return binary([&](Range x, Range y) { return exactly({Wide{x.low} - y.high, Wide{x.high} - y.low}, type); });
      })
      .Case([&](arith::MulIOp) {
        return binary([&](Range x, Range y) {
          return exactly({Wide{x.low} * y.low, Wide{x.low} * y.high, Wide{x.high} * y.low, Wide{x.high} * y.high},
                         type);
        });
      })
      .Case([&](arith::ShLIOp) {
        return binary([&](Range x, Range y) {
          if (y.low != y.high || y.low < 0 || y.low >= widthOf(type))
            return full;
          return exactly({x.low * (Wide{1} << y.low), x.high * (Wide{1} << y.low)}, type);
        });
      })
      .Case<arith::DivSIOp, arith::DivUIOp>([&](auto) {
        return binary([&](Range x, Range y) {
          if (y.low < 0 || (x.low < 0 && isa<arith::DivUIOp>(op)))
            return full;
          int64_t least = std::max<int64_t>(y.low, 1);
          return hull({x.low / least, x.high / least}, {0, 0});
        });
      })
      .Case<arith::RemSIOp, arith::RemUIOp>([&](auto) {
        return binary([&](Range x, Range y) {
          return y.low < 0 || y.high == 0 ? full
                                          : Range{x.low < 0 && isa<arith::RemSIOp>(op) ? 1 - y.high : 0, y.high - 1};
        });
      })
      .Case<arith::ShRSIOp, arith::ShRUIOp>([&](auto) {
        return binary([&](Range x, Range y) {
          int64_t least = y.low >= 0 && y.low < widthOf(type) ? y.low : 0;
          if (x.low < 0 && isa<arith::ShRUIOp>(op))
            return least == 0 ? full : Range{0, full.high >> (least - 1)};
          return hull({x.low >> least, x.high >> least}, {0, 0});
        });
      })
      .Case<arith::AndIOp, arith::MinUIOp>([&](auto) {
        return binary([&](Range x, Range y) {
          if (x.low < 0 && y.low < 0)
            return full;
          return Range{0, std::min(x.low < 0 ? y.high : x.high, y.low < 0 ? x.high : y.high)};
        });
      })
      .Case([&](arith::MinSIOp) {
        return binary([](Range x, Range y) { return Range{std::min(x.low, y.low), std::min(x.high, y.high)}; });
      })
      .Case([&](arith::MaxSIOp) {
        return binary([](Range x, Range y) { return Range{std::max(x.low, y.low), std::max(x.high, y.high)}; });
      })
      .Case([&](arith::SelectOp select) { return hull(of(select.getTrueValue()), of(select.getFalseValue())); })
      .Case<arith::ExtSIOp, arith::TruncIOp, arith::IndexCastOp>([&](auto conversion) {
        Range x = of(conversion.getIn());
        return exactly({x.low, x.high}, type);
      })
      .Case([&](arith::ExtUIOp extension) {
        Range x = of(extension.getIn());
        return x.low >= 0 ? x : Range{0, static_cast<int64_t>(llvm::maxUIntN(widthOf(extension.getIn().getType())))};
      })
      .Case<math::CtPopOp, math::CountLeadingZerosOp, math::CountTrailingZerosOp>(
          [&](auto) { return Range{0, widthOf(type)}; })
      .Default(full);
}

/// Gets `x` and `y` for which `x + gap <= y`, as signed numbers.
using OrderVisitor = function_ref<void(Value x, Value y, int64_t gap)>;

/// Visits what follows from `condition` being `holds`.
static void forEachOrder(Value condition, bool holds, OrderVisitor visit, unsigned depth = 0) {
  Operation *op = condition.getDefiningOp();
  if (!op || ++depth > 8)
    return;
  if (holds ? isa<arith::AndIOp>(op) : isa<arith::OrIOp>(op))
    for (Value part : op->getOperands())
      forEachOrder(part, holds, visit, depth);
  if (isa<arith::XOrIOp>(op) && matchPattern(op->getOperand(1), m_One()))
    forEachOrder(op->getOperand(0), !holds, visit, depth);
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    SmallVector<OpOperand *, 2> sides = incomingOperands(condition);
    for (unsigned side : {0, 1}) {
      if (APInt other; matchPattern(sides[1 - side]->get(), m_ConstantInt(&other)) && other.getBoolValue() != holds) {
        forEachOrder(branch.getCondition(), side == 0, visit, depth);
        forEachOrder(sides[side]->get(), holds, visit, depth);
      }
    }
  }

  auto compare = dyn_cast<arith::CmpIOp>(op);
  if (!compare)
    return;
  using enum arith::CmpIPredicate;
  arith::CmpIPredicate predicate = holds ? compare.getPredicate() : arith::invertPredicate(compare.getPredicate());
  if (predicate == slt || predicate == sle || predicate == eq)
    visit(compare.getLhs(), compare.getRhs(), predicate == slt);
  if (predicate == sgt || predicate == sge || predicate == eq)
    visit(compare.getRhs(), compare.getLhs(), predicate == sgt);
}

/// Visits what the innermost branches and loops around `place` say.
static void forEachOrderAt(Operation *place, OrderVisitor visit) {
  Region *region = place->getParentRegion();
  for (int depth = 0; region && depth < 12; ++depth, region = region->getParentRegion()) {
    if (auto branch = dyn_cast<scf::IfOp>(region->getParentOp()))
      forEachOrder(branch.getCondition(), region == &branch.getThenRegion(), visit);
    else if (auto loop = dyn_cast<scf::ForOp>(region->getParentOp()); loop && !loop.getUnsignedCmp())
      visit(loop.getInductionVar(), loop.getUpperBound(), 1);
  }
}

bool RangeAnalysis::isBelow(Value x, Value y, Operation *place) {
  bool found = false;
  forEachOrderAt(place, [&](Value low, Value high, int64_t gap) { found |= low == x && high == y && gap > 0; });
  return found;
}

Range RangeAnalysis::at(Value value, Operation *place, unsigned depth) {
  Range range = of(value);
  if (range.low == range.high)
    return range;
  Wide low = range.low;
  Wide high = range.high;
  if (Operation *op = value.getDefiningOp();
      depth < 3 && isa_and_present<arith::AddIOp, arith::SubIOp, arith::MulIOp>(op)) {
    Range nearer = ofArithmetic(op, [&](Value operand) { return at(operand, place, depth + 1); });
    low = std::max<Wide>(low, nearer.low);
    high = std::min<Wide>(high, nearer.high);
  }
  forEachOrderAt(place, [&](Value x, Value y, int64_t gap) {
    if (x == value)
      high = std::min(high, Wide{of(y).high} - gap);
    if (y == value)
      low = std::max(low, Wide{of(x).low} + gap);
  });
  return low <= high ? Range{static_cast<int64_t>(low), static_cast<int64_t>(high)} : range;
}

bool RangeAnalysis::mayOverflow(scf::ForOp loop) {
  Range end = of(loop.getUpperBound());
  Range step = of(loop.getStep());
  return step != Range{1, 1} && ((loop.getUnsignedCmp() && std::min(end.low, step.low) < 0) ||
                                 Wide{end.high} - 1 + step.high > Range::full(loop.getStep().getType()).high);
}

/// Follows the next value of a loop's argument back through copies. It may meet the argument itself, a step from it
/// that the loop's condition or its count bounds, a step toward 0, or values with ranges of their own.
Range RangeAnalysis::ofCarried(BlockArgument argument) {
  Type type = argument.getType();
  SmallVector<OpOperand *, 2> incoming = incomingOperands(argument);
  Range range = of(incoming[0]->get());
  auto loop = dyn_cast<scf::WhileOp>(argument.getOwner()->getParentOp());
  auto isArgument = [&](Value value) {
    SmallVector<OpOperand *, 2> sources = incomingOperands(value);
    return value == argument || (sources.size() == 1 && sources[0]->get() == argument);
  };

  auto counted = dyn_cast<scf::ForOp>(argument.getOwner()->getParentOp());
  Range steps;
  bool multiplies = false;
  DenseSet<Value> seen = {argument};
  for (SmallVector<Value> pending = {incoming[1]->get()}; !pending.empty();) {
    Value value = pending.pop_back_val();
    if (!seen.insert(value).second || isUndefined(value))
      continue;
    SmallVector<OpOperand *, 2> sources = incomingOperands(value);
    Operation *op = value.getDefiningOp();
    if (auto select = value.getDefiningOp<arith::SelectOp>()) {
      pending.append({select.getTrueValue(), select.getFalseValue()});
    } else if (!sources.empty() && !(isa<BlockArgument>(value) && sources.size() == 2)) {
      for (OpOperand *source : sources)
        pending.push_back(source->get());
    } else if (counted && isa_and_present<arith::AddIOp>(op) && op->getOperand(0) == argument) {
      steps = hull(steps, of(op->getOperand(1)));
    } else if (isa_and_present<arith::AddIOp, arith::MulIOp>(op) && isArgument(op->getOperand(0))) {
      Range step = of(op->getOperand(1));
      Wide bound = Range::full(type).high;
      if (loop)
        forEachOrder(loop.getConditionOp().getCondition(), true, [&](Value x, Value y, int64_t gap) {
          bound = x == argument ? std::min(bound, Wide{of(y).high} - gap) : bound;
        });
      multiplies |= isa<arith::MulIOp>(op);
      bound = isa<arith::MulIOp>(op) ? bound * step.high : bound + step.high;
      if (step.low < (isa<arith::MulIOp>(op) ? 1 : 0) || bound > Range::full(type).high)
        return Range::full(type);
      range.high = static_cast<int64_t>(std::max<Wide>(range.high, bound));
    } else if (isa_and_present<arith::ShRSIOp>(op) && isArgument(op->getOperand(0))) {
      range = hull(range, {0, 0});
    } else {
      range = hull(range, of(value));
    }
  }
  if (steps != Range()) {
    Wide turns = std::max<Wide>(Wide{of(counted.getUpperBound()).high} - of(counted.getLowerBound()).low, 0);
    if (multiplies || counted.getUnsignedCmp() || turns > INT64_MAX)
      return Range::full(type);
    return exactly({range.low + turns * steps.low, range.high + turns * steps.high}, type);
  }
  return multiplies && range.low < 0 ? Range::full(type) : range;
}

static uint64_t knownMultiple(Value value, uint64_t gang, uint64_t most, unsigned depth) {
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return llvm::MinAlign(constant.getZExtValue(), most);
  if (IntegerAttr multiple = argumentAttribute(value, low::kMultiple))
    return llvm::MinAlign(multiple.getInt(), most);
  Operation *op = value.getDefiningOp();
  if (auto index = dyn_cast_if_present<gpu::GlobalIdOp>(op); index && index.getDimension() == gpu::Dimension::x)
    return llvm::MinAlign(gang, most);
  if (isa_and_present<gpu::LaneIdOp>(op))
    return llvm::MinAlign(gang, most);
  if (isa_and_present<MemSharedOp>(op))
    return std::min<uint64_t>(low::kSharedAlignment, most);
  if (scf::ForOp loop = loopCountedBy(value); loop && depth <= 12)
    return std::min(knownMultiple(loop.getLowerBound(), gang, most, depth + 1),
                    knownMultiple(loop.getStep(), gang, most, depth + 1));
  if (!op || depth > 12)
    return 1;
  auto operand = [&](unsigned position) { return knownMultiple(op->getOperand(position), gang, most, depth + 1); };
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return std::min(operand(0), operand(1));
  if (isa<arith::MulIOp>(op))
    return std::min(operand(0) * operand(1), most);
  if (APInt shift; isa<arith::ShLIOp>(op) && matchPattern(op->getOperand(1), m_ConstantInt(&shift)) && shift.ult(32))
    return std::min(operand(0) << shift.getZExtValue(), most);
  if (isa<arith::AndIOp>(op))
    return std::max(operand(0), operand(1));
  return isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::IndexCastOp, MemAddressOp>(op) ? operand(0) : 1;
}

uint64_t knownMultiple(Value value, uint64_t gang, uint64_t most) { return knownMultiple(value, gang, most, 0); }

} // namespace kern
