// Constant folding. Each result has the bits that every target computes at run time.
#include "kern/Dialect/Ops.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/APSInt.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace kern;
using llvm::APSInt;

static constexpr auto kNearest = APFloat::rmNearestTiesToEven;

static APSInt integerOf(Attribute constant) {
  auto integer = cast<IntegerAttr>(constant);
  return APSInt(integer.getValue(), integer.getType().isUnsignedInteger() || isBool(integer.getType()));
}

static APFloat convertFloat(APFloat value, const llvm::fltSemantics &semantics) {
  bool losesInfo = false;
  value.convert(semantics, kNearest, &losesInfo);
  return value;
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

static std::pair<APInt, APInt> floorDivMod(const APSInt &x, const APSInt &y) {
  if (y.isZero())
    return {y, y};
  APSInt quotient = x / y;
  APSInt remainder = x % y;
  if (remainder.isZero() || remainder.isNegative() == y.isNegative())
    return {quotient, remainder};
  return {--quotient, remainder + y};
}

static APInt wrappingPower(APSInt base, const APSInt &exponent) {
  APInt result(base.getBitWidth(), 1);
  if (exponent.isNegative() && !base.isOne() && !base.isAllOnes())
    return result - 1;
  for (unsigned bit = 0; bit < exponent.getActiveBits(); ++bit, base *= base)
    if (exponent[bit])
      result *= base;
  return result;
}

static std::optional<APInt> foldInteger(Operation *op, const APSInt &x, const APSInt &y) {
  unsigned width = x.getBitWidth();
  auto shift = static_cast<unsigned>(y.getLimitedValue(width));
  return TypeSwitch<Operation *, std::optional<APInt>>(op)
      .Case([&](AddOp) { return x + y; })
      .Case([&](SubOp) { return x - y; })
      .Case([&](MulOp) { return x * y; })
      .Case([&](FloorDivOp) { return floorDivMod(x, y).first; })
      .Case([&](ModOp) { return floorDivMod(x, y).second; })
      .Case([&](FmodOp) { return y.isZero() ? y : x % y; })
      .Case([&](PowOp) { return wrappingPower(x, y); })
      .Case([&](NegOp) { return -x; })
      .Case([&](AbsOp) { return x.isNegative() ? -x : x; })
      .Case<MinOp, FMinOp>([&](auto) { return std::min(x, y); })
      .Case<MaxOp, FMaxOp>([&](auto) { return std::max(x, y); })
      .Case([&](AndOp) { return x & y; })
      .Case([&](OrOp) { return x | y; })
      .Case([&](XorOp) { return x ^ y; })
      .Case([&](NotOp) { return ~x; })
      .Case([&](ShlOp) { return x << shift; })
      .Case([&](ShrOp) { return x >> shift; })
      .Case([&](PopcountOp) { return APInt(width, x.popcount()); })
      .Case([&](ClzOp) { return APInt(width, x.countl_zero()); })
      .Case([&](CtzOp) { return APInt(width, x.countr_zero()); })
      .Case([&](MulHiOp) { return x.isSigned() ? llvm::APIntOps::mulhs(x, y) : llvm::APIntOps::mulhu(x, y); })
      .Default(std::nullopt);
}

/// The identities that leave a value as it is, which keep flags and indices simple.
static OpFoldResult foldIdentity(Operation *op, ArrayRef<Attribute> operands) {
  if (auto inner = op->getOperand(0).getDefiningOp<NotOp>(); inner && isa<NotOp>(op))
    return inner.getX();
  if (operands.size() != 2)
    return {};
  if (isa<AndOp, OrOp>(op) && op->getOperand(0) == op->getOperand(1))
    return op->getOperand(0);
  for (unsigned side : {0, 1}) {
    auto constant = dyn_cast_if_present<IntegerAttr>(operands[side]);
    if (!constant)
      continue;
    const APInt &value = constant.getValue();
    if ((value.isZero() && (isa<AddOp, OrOp, XorOp>(op) || (side == 1 && isa<SubOp, ShlOp, ShrOp>(op)))) ||
        (value.isOne() && (isa<MulOp>(op) || (side == 1 && isa<FloorDivOp>(op)))) ||
        (value.isAllOnes() && isa<AndOp>(op)))
      return op->getOperand(1 - side);
    if (isBool(constant.getType()) && isa<AndOp, OrOp>(op))
      return constant;
  }
  return {};
}

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

static APFloat rounded(APFloat x, llvm::RoundingMode mode) {
  x.roundToIntegral(mode);
  return x;
}

static APFloat truncatedRemainder(APFloat x, const APFloat &y) {
  x.mod(y);
  return x;
}

/// Python's divmod, with NumPy's answers for a divisor of 0.
static std::pair<APFloat, APFloat> floorDivMod(const APFloat &x, const APFloat &y) {
  const llvm::fltSemantics &semantics = x.getSemantics();
  APFloat one = APFloat::getOne(semantics);
  APFloat remainder = truncatedRemainder(x, y);
  if (y.isZero())
    return {x / y, remainder};
  APFloat quotient = (x - remainder) / y;
  if (remainder.isZero()) {
    remainder.copySign(y);
  } else if (remainder.isNegative() != y.isNegative()) {
    remainder = remainder + y;
    quotient = quotient - one;
  }
  if (quotient.isZero())
    return {APFloat::getZero(semantics, (x / y).isNegative()), remainder};
  APFloat whole = rounded(quotient, APFloat::rmTowardNegative);
  return {quotient - whole > one / (one + one) ? whole + one : whole, remainder};
}

static std::optional<APFloat> foldFloat(Operation *op, ArrayRef<APFloat> operands) {
  APFloat x = operands.front();
  const APFloat &y = operands[operands.size() > 1 ? 1 : 0];
  return TypeSwitch<Operation *, std::optional<APFloat>>(op)
      .Case([&](AddOp) { return x + y; })
      .Case([&](SubOp) { return x - y; })
      .Case([&](MulOp) { return x * y; })
      .Case([&](DivOp) { return x / y; })
      .Case([&](FloorDivOp) { return floorDivMod(x, y).first; })
      .Case([&](ModOp) { return floorDivMod(x, y).second; })
      .Case([&](FmodOp) { return truncatedRemainder(x, y); })
      .Case([&](NegOp) { return -x; })
      .Case([&](AbsOp) { return abs(x); })
      .Case([&](MinOp) { return minimum(x, y); })
      .Case([&](MaxOp) { return maximum(x, y); })
      .Case([&](FMinOp) { return minimumnum(x, y); })
      .Case([&](FMaxOp) { return maximumnum(x, y); })
      .Case([&](FloorOp) { return rounded(x, APFloat::rmTowardNegative); })
      .Case([&](CeilOp) { return rounded(x, APFloat::rmTowardPositive); })
      .Case([&](TruncOp) { return rounded(x, APFloat::rmTowardZero); })
      .Case([&](RintOp) { return rounded(x, kNearest); })
      .Case([&](CopysignOp) { return APFloat::copySign(x, y); })
      .Case([&](FmaOp) {
        x.fusedMultiplyAdd(y, operands[2], kNearest);
        return x;
      })
      // A double has more than twice the digits of a float, so rounding its root again is harmless.
      .Case([&](SqrtOp) { return APFloat(std::sqrt(x.convertToDouble())); })
      .Default(std::nullopt);
}

static std::optional<bool> classify(Operation *op, const APFloat &x) {
  return TypeSwitch<Operation *, std::optional<bool>>(op)
      .Case([&](IsNanOp) { return x.isNaN(); })
      .Case([&](IsInfOp) { return x.isInfinity(); })
      .Case([&](IsFiniteOp) { return x.isFinite(); })
      .Case([&](SignbitOp) { return x.isNegative(); })
      .Default(std::nullopt);
}

TypedAttr kern::evaluateNumeric(Operation *op, ArrayRef<Attribute> constants) {
  Type type = cast<TypedAttr>(constants.front()).getType();
  if (!isFloat(type)) {
    std::optional<APInt> result = foldInteger(op, integerOf(constants.front()), integerOf(constants.back()));
    return result ? IntegerAttr::get(type, *result) : TypedAttr();
  }
  if (!all_of(constants, llvm::IsaPred<FloatAttr>))
    return {};
  const llvm::fltSemantics &semantics = cast<FloatType>(type).getFloatSemantics();
  SmallVector<APFloat, 3> values;
  for (Attribute operand : constants)
    values.push_back(
        convertFloat(cast<FloatAttr>(operand).getValue(), type.isF16() ? APFloat::IEEEsingle() : semantics));
  if (std::optional<bool> answer = classify(op, values.front()))
    return IntegerAttr::get(boolLike(type), *answer);
  std::optional<APFloat> result = foldFloat(op, values);
  return result ? FloatAttr::get(type, convertFloat(*result, semantics)) : TypedAttr();
}

OpFoldResult kern::foldNumeric(Operation *op, ArrayRef<Attribute> operands) {
  if (isAuto(op->getOperand(0).getType()))
    return {};
  if (all_of(operands, llvm::IsaAndPresentPred<IntegerAttr, FloatAttr>))
    return evaluateNumeric(op, operands);
  return foldIdentity(op, operands);
}

//===----------------------------------------------------------------------===//
// Comparisons and conversions
//===----------------------------------------------------------------------===//

OpFoldResult ConstantOp::fold(FoldAdaptor) { return getValue(); }

template <typename Number>
static bool holds(Predicate predicate, const Number &x, const Number &y) {
  switch (predicate) {
  case Predicate::Eq:
    return x == y;
  case Predicate::Ne:
    return x != y;
  case Predicate::Lt:
    return x < y;
  case Predicate::Le:
    return x <= y;
  case Predicate::Gt:
    return x > y;
  case Predicate::Ge:
    return x >= y;
  }
  llvm_unreachable("every predicate is handled");
}

bool kern::evaluateComparison(Predicate predicate, Attribute x, Attribute y) {
  if (auto real = dyn_cast<FloatAttr>(x))
    return holds(predicate, real.getValue(), cast<FloatAttr>(y).getValue());
  return holds(predicate, integerOf(x), integerOf(y));
}

OpFoldResult CmpOp::fold(FoldAdaptor adaptor) {
  if (!all_of(adaptor.getOperands(), llvm::IsaAndPresentPred<IntegerAttr, FloatAttr>))
    return {};
  return BoolAttr::get(getContext(), evaluateComparison(getPredicate(), adaptor.getX(), adaptor.getY()));
}

OpFoldResult WhereOp::fold(FoldAdaptor adaptor) {
  if (isAuto(getType()))
    return {};
  if (auto known = dyn_cast_if_present<BoolAttr>(adaptor.getCondition()))
    return known.getValue() ? getX() : getY();
  if (getX() == getY() || getY().getDefiningOp<UndefinedOp>())
    return getX();
  if (getX().getDefiningOp<UndefinedOp>())
    return getY();
  if (isBool(getType()) && matchPattern(adaptor.getX(), m_One()) && matchPattern(adaptor.getY(), m_Zero()))
    return getCondition();
  return {};
}

TypedAttr kern::castConstant(TypedAttr value, Type type) {
  auto real = dyn_cast<FloatAttr>(value);
  if (isBool(type))
    return IntegerAttr::get(type, !(real ? real.getValue().isZero() : integerOf(value).isZero()));
  if (auto floatType = dyn_cast<FloatType>(type)) {
    if (real)
      return FloatAttr::get(type, convertFloat(real.getValue(), floatType.getFloatSemantics()));
    APSInt integer = integerOf(value);
    APFloat result(floatType.getFloatSemantics());
    result.convertFromAPInt(integer, integer.isSigned(), kNearest);
    return FloatAttr::get(type, result);
  }
  unsigned width = type.getIntOrFloatBitWidth();
  if (!real)
    return IntegerAttr::get(type, integerOf(value).extOrTrunc(width));
  // APFloat saturates, and gives 0 for NaN.
  APSInt result(width, type.isUnsignedInteger());
  bool exact = false;
  real.getValue().convertToInteger(result, APFloat::rmTowardZero, &exact);
  return IntegerAttr::get(type, result);
}

OpFoldResult CastOp::fold(FoldAdaptor adaptor) {
  Type from = getX().getType();
  if (isAuto(from))
    return {};
  if (from == getType())
    return getX();
  if (isa_and_present<IntegerAttr, FloatAttr>(adaptor.getX()))
    return castConstant(cast<TypedAttr>(adaptor.getX()), getType());

  // A first cast that loses nothing can be skipped, unless it decides between wrapping and saturating.
  auto inner = getX().getDefiningOp<CastOp>();
  if (!inner || !isScalar(from) ||
      !(holdsEveryValue(from, inner.getX().getType()) || (inner.getWeak() && isFloat(getType()))) ||
      (isFloat(from) && isInteger(inner.getX().getType()) && isInteger(getType())))
    return {};
  if (inner.getX().getType() == getType())
    return inner.getX();
  getXMutable().assign(inner.getX());
  return getResult();
}

OpFoldResult BitcastOp::fold(FoldAdaptor adaptor) {
  if (isAuto(getType()))
    return {};
  if (getX().getType() == getType())
    return getX();
  if (auto inner = getX().getDefiningOp<BitcastOp>(); inner && inner.getX().getType() == getType())
    return inner.getX();
  if (!isa_and_present<IntegerAttr, FloatAttr>(adaptor.getX()))
    return {};
  auto real = dyn_cast<FloatAttr>(adaptor.getX());
  APInt bits = real ? real.getValue().bitcastToAPInt() : cast<IntegerAttr>(adaptor.getX()).getValue();
  if (auto floatType = dyn_cast<FloatType>(getType()))
    return FloatAttr::get(floatType, APFloat(floatType.getFloatSemantics(), bits));
  return IntegerAttr::get(getType(), bits);
}

//===----------------------------------------------------------------------===//
// Aggregates and views
//===----------------------------------------------------------------------===//

OpFoldResult GetOp::fold(FoldAdaptor) {
  if (isAuto(getType()))
    return {};
  Value source = getAggregate();
  while (auto set = source.getDefiningOp<SetOp>()) {
    if (set.getPosition() == getPosition())
      return set.getValue();
    source = set.getAggregate();
  }
  auto make = source.getDefiningOp<MakeOp>();
  return make ? make.getItems()[getPosition()] : OpFoldResult();
}

OpFoldResult ExtentOp::fold(FoldAdaptor) {
  auto view = dyn_cast<ViewType>(getView().getType());
  if (!view)
    return {};
  uint64_t axis = getAxis();
  if (ShapedType::isStatic(view.getShape()[axis]))
    return IntegerAttr::get(getType(), view.getShape()[axis]);

  // Ask the view that this one was made from, so that the checks of all its derivatives speak of the same extent.
  Value source = getView();
  for (Operation *op = nullptr; (op = source.getDefiningOp()); source = op->getOperand(0)) {
    if (auto subview = dyn_cast<SubviewOp>(op))
      axis += axis >= subview.getAxis() ? 1 : 0;
    else if (auto transpose = dyn_cast<TransposeOp>(op))
      axis = transpose.getPermutation(cast<ViewType>(source.getType()).getRank())[axis];
    else if (auto slice = dyn_cast<SliceOp>(op); slice && slice.getAxis() != axis)
      continue;
    else if (!isa<CastOp, FieldOp>(op) || axis >= cast<ViewType>(op->getOperand(0).getType()).getRank())
      break;
  }
  if (source == getView())
    return {};
  getViewMutable().assign(source);
  setAxis(axis);
  return getResult();
}

OpFoldResult StrideOp::fold(FoldAdaptor) {
  auto view = dyn_cast<ViewType>(getView().getType());
  int64_t stride = view ? view.getElementStrides()[getAxis()] : ShapedType::kDynamic;
  if (ShapedType::isDynamic(stride))
    return {};
  return IntegerAttr::get(getType(), stride * sizeOf(view.getElementType()));
}
