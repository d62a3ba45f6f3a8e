// The interpreter's arithmetic: promotion, weak numbers, and exact comparisons.
#include "Interpreter.h"

#include "llvm/ADT/StringSwitch.h"

#include <cmath>

using namespace mlir;

namespace kern {

/// What Python's `math` gives, for weak constants. Typed ones are left to the target, whose last bits may differ.
static std::optional<double> evaluateOnHost(StringRef name, double x, double y) {
  using Function = double (*)(double, double);
#define KERN_UNARY(op, expression) Case(op, [](double x, double) -> double { return expression; })
  Function function = llvm::StringSwitch<Function>(name)
                          .KERN_UNARY("sin", std::sin(x))
                          .KERN_UNARY("cos", std::cos(x))
                          .KERN_UNARY("tan", std::tan(x))
                          .KERN_UNARY("asin", std::asin(x))
                          .KERN_UNARY("acos", std::acos(x))
                          .KERN_UNARY("atan", std::atan(x))
                          .KERN_UNARY("sinh", std::sinh(x))
                          .KERN_UNARY("cosh", std::cosh(x))
                          .KERN_UNARY("tanh", std::tanh(x))
                          .KERN_UNARY("asinh", std::asinh(x))
                          .KERN_UNARY("acosh", std::acosh(x))
                          .KERN_UNARY("atanh", std::atanh(x))
                          .KERN_UNARY("exp", std::exp(x))
                          .KERN_UNARY("exp2", std::exp2(x))
                          .KERN_UNARY("expm1", std::expm1(x))
                          .KERN_UNARY("log", std::log(x))
                          .KERN_UNARY("log2", std::log2(x))
                          .KERN_UNARY("log10", std::log10(x))
                          .KERN_UNARY("log1p", std::log1p(x))
                          .KERN_UNARY("cbrt", std::cbrt(x))
                          .KERN_UNARY("rsqrt", 1 / std::sqrt(x))
                          .KERN_UNARY("erf", std::erf(x))
                          .KERN_UNARY("erfc", std::erfc(x))
                          .KERN_UNARY("gamma", std::tgamma(x))
                          .KERN_UNARY("lgamma", std::lgamma(x))
                          .Case("pow", ::pow)
                          .Case("atan2", ::atan2)
                          .Case("hypot", ::hypot)
                          .Case("nextafter", ::nextafter)
                          .Case("ieee_remainder", ::remainder)
                          .Default(nullptr);
#undef KERN_UNARY
  return function ? std::optional(function(x, y)) : std::nullopt;
}

/// Arithmetic on weak integers is exact, as Python's is.
Interpreter::Result Interpreter::weakNumeric(Operation *op, Abstracts operands) {
  Type wide = builder.getIntegerType(2 * kWeakBits + 2);
  auto widened = map_to_vector(operands, [&](const Abstract &operand) -> Attribute {
    return castConstant(cast<TypedAttr>(operand.constant), wide);
  });
  APInt x = cast<IntegerAttr>(widened.front()).getValue();
  APInt y = cast<IntegerAttr>(widened.back()).getValue();
  bool overflows = (isa<ShlOp>(op) && !x.isZero() && y.sgt(kWeakBits)) ||
                   (isa<PowOp>(op) && x.abs().ugt(1) && y.sgt(kWeakBits / x.abs().logBase2()));
  APInt result = cast<IntegerAttr>(evaluateNumeric(op, widened)).getValue();
  if (overflows || !result.isSignedIntN(kWeakBits))
    return error() << "a compile-time integer has at most " << kWeakBits - 1 << " bits";
  return Abstract::ofConstant(builder.getIntegerAttr(builder.getIntegerType(kWeakBits), result.trunc(kWeakBits)));
}

/// The count as `type`, such that one out of range stays so.
Interpreter::Result Interpreter::shiftCount(const Abstract &count, Type type) {
  Abstract width = index(type.getIntOrFloatBitWidth());
  if (count.constant) {
    std::optional<int64_t> known = count.integer();
    return convert(known && *known >= 0 && known < width.integer() ? count : width, type);
  }
  if (count.type.getIntOrFloatBitWidth() <= type.getIntOrFloatBitWidth())
    return convert(count, type);
  Type magnitude = builder.getIntegerType(count.type.getIntOrFloatBitWidth(), /*isSigned=*/false);
  return convert(emit<MinOp>(emit<CastOp>(magnitude, count), emit<CastOp>(magnitude, width)), type);
}

std::string operatorSign(StringRef mnemonic) {
  static constexpr std::array<std::pair<StringRef, StringRef>, 22> kSigns = {{
      {"add", "+"},  {"sub", "-"},  {"mul", "*"},  {"div", "/"},    {"floordiv", "//"}, {"mod", "%"},
      {"pow", "**"}, {"shl", "<<"}, {"shr", ">>"}, {"and", "&"},    {"or", "|"},        {"xor", "^"},
      {"not", "~"},  {"neg", "-"},  {"pos", "+"},  {"matmul", "@"}, {"eq", "=="},       {"ne", "!="},
      {"lt", "<"},   {"le", "<="},  {"gt", ">"},   {"ge", ">="},
  }};
  const auto *found = find_if(kSigns, [&](const auto &sign) { return sign.first == mnemonic; });
  return quote(found == kSigns.end() ? mnemonic : found->second);
}

/// Joins two tuples or two strings, or repeats a tuple. Dead for anything else.
Interpreter::Result Interpreter::sequenceArithmetic(Operation *op, const Abstract &x, const Abstract &y) {
  if (isa<MulOp>(op) && x.isIntegral() && y.is(Kind::Tuple))
    return sequenceArithmetic(op, y, x);
  if (isa<AddOp>(op) && x.is(Kind::String) && y.is(Kind::String)) {
    constexpr size_t kMaxLength = 1 << 20;
    std::string text = x.show() + y.show();
    if (text.size() > kMaxLength)
      return error() << "a string has at most " << kMaxLength << " bytes";
    return Abstract::ofKind(Kind::String, builder.getStringAttr(text));
  }
  std::vector<Abstract> items;
  if (isa<AddOp>(op) && x.is(Kind::Tuple) && y.is(Kind::Tuple)) {
    append_range(items, llvm::concat<const Abstract>(x.items(), y.items()));
  } else if (isa<MulOp>(op) && x.is(Kind::Tuple) && y.isIntegral()) {
    std::optional<int64_t> count = y.integer();
    if (!count)
      return error() << "a tuple can be repeated only a number of times that is known at compile time";
    for (int64_t copy = 0; copy < *count && copy <= kMaxLeaves && items.size() <= kMaxLeaves; ++copy)
      append_range(items, x.items());
  } else {
    return Abstract();
  }
  return bundle(Kind::Tuple, items);
}

Interpreter::Result Interpreter::numeric(NumericOpInterface op, SmallVector<Abstract> operands) {
  StringRef name = op->getName().stripDialect();
  isInPlaceResult.erase(op->getResult(0));
  if (!all_of(operands, [](const Abstract &operand) { return operand.is(Kind::Number); })) {
    KERN_TRY(special, tryArithmetic(op, name, operands));
    if (!special.is(Kind::Dead))
      return special;
    KERN_TRY(byItem, elementwise(op, operands));
    if (!byItem.is(Kind::Dead))
      return byItem;
    for (Abstract &operand : operands)
      operand = Abstract(operand.decayed());
    KERN_TRY(sequence, sequenceArithmetic(op, operands.front(), operands.back()));
    if (!sequence.is(Kind::Dead))
      return sequence;
  }
  Domain domain = op.getDomain();
  for (const Abstract &operand : operands) {
    if (classOf(operand))
      return error() << operatorSign(name) << " is not defined for "
                     << llvm::join(map_range(operands, std::mem_fn(&Abstract::describe)), " and ");
    if (!operand.is(Kind::Number))
      return error() << operatorSign(name) << " takes numbers, but an operand is " << operand.describe()
                     << (operand.viewType() ? "; index it to get an element" : "");
    if (isFloat(operand.type) && (domain == Domain::Integer || domain == Domain::Bits))
      return error() << operatorSign(name) << " takes integers, but an operand is " << operand.describe()
                     << "; convert it to an integer first";
  }
  if (operands[0].isIntegral() && isa<FloorOp, CeilOp, TruncOp, RintOp>(op))
    return operands[0];
  if (operands[0].isIntegral() && isa<IsNanOp, IsInfOp, IsFiniteOp>(op))
    return boolean(isa<IsFiniteOp>(op));

  // The last operand of these has no say in the type of the result.
  bool isShift = isa<ShlOp, ShrOp>(op) && !operands[0].weak;
  Abstracts typed = Abstracts(operands).drop_back(isShift || isa<LdexpOp>(op) ? 1 : 0);
  bool allWeak = all_of(typed, [](const Abstract &operand) { return operand.weak; });
  Abstract common = typed.front();
  for (const Abstract &operand : typed.drop_front())
    common = common.isWeakInteger() && operand.isWeakInteger() ? common : promote(common, operand);
  Type type = common.type;
  bool negativePower = isa<PowOp>(op) && allWeak && operands[1].integer().value_or(0) < 0;
  if (!isFloat(type) && (domain == Domain::Float || negativePower))
    type = builder.getF64Type();
  else if (!inDomain(type, domain))
    type = indexType(builder.getContext());

  Specializer::Mode inner = mode;
  SmallVector<Abstract> shapes(operands.size(), Abstract::ofType(type));
  RemapOp rule = engine.findRule(op->getName().getIdentifier(), shapes, inner);
  if (!rule && allWeak && !isFloat(type) && !isa<PopcountOp, ClzOp, CtzOp, MulHiOp>(op))
    return weakNumeric(op, operands);

  for (auto [position, operand] : enumerate(operands)) {
    Result converted = failure();
    if (position < typed.size())
      converted = convert(operand, type);
    else
      converted = isShift ? shiftCount(operand, type) : toIndex(operand, "the exponent");
    if (failed(converted))
      return failure();
    operand = *converted;
  }
  if (rule)
    return call(rule.getReplacementAttr().getAttr(), operands, {}, inner);

  auto finish = [&](Abstract result) {
    result.weak = allWeak && result.is(Kind::Number) && isFloat(result.type);
    return result;
  };
  if (all_of(operands, [](const Abstract &operand) { return operand.constant != nullptr; })) {
    auto constants = map_to_vector(operands, [](const Abstract &operand) { return operand.constant; });
    if (TypedAttr folded = evaluateNumeric(op, constants))
      return finish(Abstract::ofConstant(folded));
    auto real = [](Attribute constant) { return cast<FloatAttr>(constant).getValueAsDouble(); };
    if (allWeak && isa<FloatAttr>(constants.back()))
      if (std::optional<double> result = evaluateOnHost(name, real(constants.front()), real(constants.back())))
        return finish(Abstract::ofConstant(builder.getF64FloatAttr(*result)));
  }

  OperationState creation(loc, op->getName());
  if (isa<PowOp>(op) && operands[1].constant == castConstant(builder.getI8IntegerAttr(2), type)) {
    creation.name = OperationName(MulOp::getOperationName(), builder.getContext());
    operands[1] = operands[0];
  }
  for (const Abstract &operand : operands)
    creation.addOperands(materialize(operand));
  if (failed(creation.name.getInterface<InferTypeOpInterface>()->inferReturnTypes(
          builder.getContext(), loc, creation.operands, {}, nullptr, {}, creation.types)))
    return failure();
  auto emitted = cast<NumericOpInterface>(builder.create(creation));
  emitted.setFast(isFloat(type) && (mode.fast || op.getFast()));
  return finish(known(emitted->getResult(0)));
}

Interpreter::Result Interpreter::bitcast(const Abstract &x, Type type) {
  if (!x.is(Kind::Number) || !isNumber(x.type) || !isNumber(type) || sizeOf(x.type) != sizeOf(type))
    return error() << "a bitcast needs two numbers of one width, but has " << x.describe() << " and " << spell(type);
  KERN_TRY(source, convert(x, x.type));
  return emit<BitcastOp>(type, source);
}

//===----------------------------------------------------------------------===//
// Comparisons
//===----------------------------------------------------------------------===//

Interpreter::Result Interpreter::compareNumbers(Predicate predicate, const Abstract &x, const Abstract &y) {
  Type weakType = builder.getIntegerType(kWeakBits);
  auto exactly = [&](const Abstract &a, const Abstract &b) {
    return boolean(evaluateComparison(predicate, castConstant(cast<TypedAttr>(a.constant), weakType),
                                      castConstant(cast<TypedAttr>(b.constant), weakType)));
  };
  Type type = promote(x, y).type;
  if (!isFloat(type)) {
    if (x.constant && y.constant)
      return exactly(x, y);
    // A weak integer outside the type is on one side of all its values, and so of 0.
    if (x.weak && !fitsIn(x.constant, type))
      return exactly(x, index(0));
    if (y.weak && !fitsIn(y.constant, type))
      return exactly(index(0), y);
  }
  KERN_TRY(left, convert(x, type));
  KERN_TRY(right, convert(y, type));
  Abstract result = emit<CmpOp>(predicate, left, right);
  for (const Abstract *side : {&x, &y})
    if (type.isUnsignedInteger() && !side->weak && side->type.isSignedInteger())
      return choose(emit<CmpOp>(Predicate::Lt, *side, zero(side->type)),
                    side == &x ? exactly(index(-1), index(0)) : exactly(index(0), index(-1)), result);
  return result;
}

/// The first items that differ decide, and else the lengths.
Interpreter::Result Interpreter::compareTuples(Predicate predicate, Abstracts x, Abstracts y) {
  auto holds = [&](Predicate test, size_t position) -> Result {
    KERN_TRY(outcome, compare(test, x[position], y[position]));
    return truth(outcome);
  };
  KERN_TRY(result, compare(predicate, index(std::ssize(x)), index(std::ssize(y))));
  bool isEquality = predicate == Predicate::Eq || predicate == Predicate::Ne;
  for (size_t position = std::min(x.size(), y.size()); position-- > 0;) {
    KERN_TRY(equal, holds(Predicate::Eq, position));
    if (equal.integer() == 1)
      continue;
    KERN_TRY(decided, isEquality ? boolean(predicate == Predicate::Ne) : holds(predicate, position));
    KERN_TRY(chosen, choose(equal, result, decided));
    result = chosen;
  }
  return result;
}

Interpreter::Result Interpreter::compare(Predicate predicate, const Abstract &left, const Abstract &right) {
  KERN_TRY(special, tryComparison(predicate, left, right));
  if (!special.is(Kind::Dead))
    return special;
  const Abstract &x = left.decayed();
  const Abstract &y = right.decayed();
  if (x.is(Kind::Number) && y.is(Kind::Number))
    return compareNumbers(predicate, x, y);
  if (x.is(Kind::Tuple) && y.is(Kind::Tuple))
    return compareTuples(predicate, x.items(), y.items());
  if (predicate == Predicate::Eq || predicate == Predicate::Ne) {
    auto hasFields = [](const Abstract &side) {
      return side.is(Kind::Record) ? ClassOp(side.owner).getEquatable() : side.type && isAggregate(side.type);
    };
    if (hasFields(x) && x.type == y.type && x.owner == y.owner && x.constant == y.constant)
      return compareTuples(predicate, partsOf(x), partsOf(y));
    // In a language where a type may equal its name, false would be a wrong answer.
    if ((x.is(Kind::Type) && y.is(Kind::String)) || (x.is(Kind::String) && y.is(Kind::Type)))
      return error() << "cannot compare " << x.describe() << " with " << y.describe() << "; compare with a type";
    if ((x.isStatic() || y.isStatic()) && !x.is(Kind::Unusable) && !y.is(Kind::Unusable))
      return boolean((x == y) == (predicate == Predicate::Eq));
  }
  return error() << "cannot compare " << x.describe() << " with " << y.describe() << " by "
                 << operatorSign(stringifyPredicate(predicate))
                 << (x.viewType() || y.viewType() ? "; index the view to get an element" : "");
}

} // namespace kern
