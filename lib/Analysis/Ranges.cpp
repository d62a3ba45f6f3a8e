#include "kern/Analysis/Ranges.h"

#include "kern/Analysis/Flow.h"
#include "kern/Dialect/LowLevel.h"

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
    Wide last = std::max<Wide>(first, Wide{of(loop.getUpperBound()).high} - 1);
    Range step = of(loop.getStep());
    Range full = Range::full(value.getType());
    return step.low < 0 || last + step.high > full.high ? full : Range{first, static_cast<int64_t>(last)};
  }

  SmallVector<OpOperand *, 2> incoming = incomingOperands(value);
  if (Operation *op = value.getDefiningOp(); incoming.empty())
    return op && op->getNumResults() == 1 ? ofArithmetic(op) : Range::full(value.getType());
  if (auto argument = dyn_cast<BlockArgument>(value); argument && incoming.size() == 2)
    return ofCarried(argument);
  std::optional<Range> range;
  for (OpOperand *operand : incoming)
    if (!isUndefined(operand->get()))
      range = range ? hull(*range, of(operand->get())) : of(operand->get());
  return range.value_or(Range());
}

Range RangeAnalysis::ofArithmetic(Operation *op) {
  Type type = op->getResult(0).getType();
  Range full = Range::full(type);
  if (isa<gpu::GlobalIdOp>(op))
    return {0, op->getParentOfType<gpu::GPUFuncOp>()->hasAttr(low::kFast) ? low::kMaxFastExtent + kMaxGang : INT64_MAX};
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
      .Case([&](arith::AndIOp) {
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

/// The most that `value` can be where `condition` is `holds`.
std::optional<int64_t> RangeAnalysis::upperBound(Value value, Value condition, bool holds, unsigned depth) {
  Operation *op = condition.getDefiningOp();
  if (!op || ++depth > 8)
    return std::nullopt;
  auto either = [&](Value a, bool aHolds, Value b) {
    std::optional<int64_t> bound = upperBound(value, a, aHolds, depth);
    return bound ? bound : upperBound(value, b, holds, depth);
  };
  if (holds ? isa<arith::AndIOp>(op) : isa<arith::OrIOp>(op))
    return either(op->getOperand(0), holds, op->getOperand(1));
  if (isa<arith::XOrIOp>(op) && matchPattern(op->getOperand(1), m_One()))
    return upperBound(value, op->getOperand(0), !holds, depth);
  if (auto branch = dyn_cast<scf::IfOp>(op)) {
    SmallVector<OpOperand *, 2> sides = incomingOperands(condition);
    for (unsigned side : {0, 1})
      if (APInt other; matchPattern(sides[1 - side]->get(), m_ConstantInt(&other)) && other.getBoolValue() != holds)
        return either(branch.getCondition(), side == 0, sides[side]->get());
  }

  auto compare = dyn_cast<arith::CmpIOp>(op);
  if (!compare)
    return std::nullopt;
  using enum arith::CmpIPredicate;
  arith::CmpIPredicate predicate = holds ? compare.getPredicate() : arith::invertPredicate(compare.getPredicate());
  bool below = compare.getLhs() == value && (predicate == slt || predicate == sle);
  if (!below && !(compare.getRhs() == value && (predicate == sgt || predicate == sge)))
    return std::nullopt;
  int64_t bound = of(below ? compare.getRhs() : compare.getLhs()).high;
  return (predicate == slt || predicate == sgt) && bound > INT64_MIN ? bound - 1 : bound;
}

/// Follows the next value of a loop's argument back through copies. It may meet the argument itself, a step from it
/// that the loop's condition bounds, or values with ranges of their own.
Range RangeAnalysis::ofCarried(BlockArgument argument) {
  Type type = argument.getType();
  SmallVector<OpOperand *, 2> incoming = incomingOperands(argument);
  Range range = of(incoming[0]->get());
  auto loop = dyn_cast<scf::WhileOp>(argument.getOwner()->getParentOp());
  auto isArgument = [&](Value value) {
    SmallVector<OpOperand *, 2> sources = incomingOperands(value);
    return value == argument || (sources.size() == 1 && sources[0]->get() == argument);
  };

  DenseSet<Value> seen = {argument};
  for (SmallVector<Value> pending = {incoming[1]->get()}; !pending.empty();) {
    Value value = pending.pop_back_val();
    if (!seen.insert(value).second || isUndefined(value))
      continue;
    SmallVector<OpOperand *, 2> sources = incomingOperands(value);
    auto add = value.getDefiningOp<arith::AddIOp>();
    if (auto select = value.getDefiningOp<arith::SelectOp>()) {
      pending.append({select.getTrueValue(), select.getFalseValue()});
    } else if (!sources.empty() && !(isa<BlockArgument>(value) && sources.size() == 2)) {
      for (OpOperand *source : sources)
        pending.push_back(source->get());
    } else if (add && isArgument(add.getLhs())) {
      Range step = of(add.getRhs());
      std::optional<int64_t> bound =
          loop ? upperBound(argument, loop.getConditionOp().getCondition(), true) : std::nullopt;
      if (!bound || step.low < 0 || Wide{*bound} + step.high > Range::full(type).high)
        return Range::full(type);
      range.high = std::max(range.high, *bound + step.high);
    } else {
      range = hull(range, of(value));
    }
  }
  return range;
}

static uint64_t knownMultiple(Value value, uint64_t gang, uint64_t most, unsigned depth) {
  if (APInt constant; matchPattern(value, m_ConstantInt(&constant)))
    return llvm::MinAlign(constant.getZExtValue(), most);
  if (IntegerAttr multiple = argumentAttribute(value, low::kMultiple))
    return llvm::MinAlign(multiple.getInt(), most);
  Operation *op = value.getDefiningOp();
  if (auto index = dyn_cast_if_present<gpu::GlobalIdOp>(op); index && index.getDimension() == gpu::Dimension::x)
    return llvm::MinAlign(gang, most);
  if (!op || depth > 12)
    return 1;
  auto operand = [&](unsigned position) { return knownMultiple(op->getOperand(position), gang, most, depth + 1); };
  if (isa<arith::AddIOp, arith::SubIOp>(op))
    return std::min(operand(0), operand(1));
  if (isa<arith::MulIOp>(op))
    return std::min(operand(0) * operand(1), most);
  return isa<arith::ExtSIOp, arith::ExtUIOp, arith::TruncIOp, arith::IndexCastOp>(op) ? operand(0) : 1;
}

uint64_t knownMultiple(Value value, uint64_t gang, uint64_t most) { return knownMultiple(value, gang, most, 0); }

} // namespace kern
