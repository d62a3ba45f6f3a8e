// The interpreter's conversions: between what is known and concrete SSA, and between types.
#include "Interpreter.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace kern {

Abstract Interpreter::known(Value value) {
  Type type = value.getType();
  if (TypedAttr constant; isScalar(type) && matchPattern(value, m_Constant(&constant)))
    return Abstract::ofConstant(constant);
  if (auto tuple = dyn_cast<TupleType>(type)) {
    std::vector<Abstract> items;
    items.reserve(tuple.size());
    for (unsigned position = 0; position < tuple.size(); ++position)
      items.push_back(emit<GetOp>(value, position));
    return Abstract::ofItems(Kind::Tuple, std::move(items));
  }
  Abstract abstract = Abstract::ofType(type);
  abstract.value = value;
  return abstract;
}

Abstract Interpreter::operand(Value value) {
  Abstract abstract = values.lookup(value);
  abstract.origin = {value};
  return abstract;
}

SmallVector<Abstract> Interpreter::operandsOf(ValueRange operands) {
  return map_to_vector(operands, [&](Value value) { return operand(value); });
}

void Interpreter::define(Value value, Abstract abstract) {
  abstract.origin = {};
  values[value] = std::move(abstract);
}

/// The number of nodes, or more than kMaxLeaves. Shared items can make a tree far larger than the code that built it.
static int64_t countNodes(ArrayRef<Abstract> items, int64_t count = 0) {
  for (const Abstract &item : items)
    if (count <= kMaxLeaves)
      count = countNodes(item.items(), count + 1);
  return count;
}

Interpreter::Result Interpreter::bundle(Kind kind, Abstracts items, Attribute constant) {
  if (countNodes(items) > kMaxLeaves)
    return error() << "a value holds at most " << kMaxLeaves << " others; keep so many in an array";
  return Abstract::ofItems(kind, items, constant);
}

/// The abstract value must have a run-time type, and be no weak integer.
Value Interpreter::materialize(const Abstract &abstract) {
  if (abstract.value)
    return abstract.value;
  if (!abstract.is(Kind::Tuple))
    return ConstantOp::create(builder, loc, cast<TypedAttr>(abstract.constant));
  auto items = map_to_vector(abstract.items(), [&](const Abstract &item) { return materialize(item); });
  return MakeOp::create(builder, loc, builder.getTupleType(ValueRange(items).getTypes()), items);
}

Abstract Interpreter::index(int64_t number) {
  return Abstract::ofConstant(builder.getIntegerAttr(indexType(builder.getContext()), number));
}

Abstract Interpreter::boolean(bool truth) {
  return Abstract::ofConstant(builder.getIntegerAttr(builder.getI1Type(), truth));
}

Abstract Interpreter::zero(Type type) {
  if (isScalar(type))
    return Abstract::ofConstant(builder.getZeroAttr(type));
  auto items = map_to_vector(itemTypes(type), [&](Type item) { return materialize(zero(item)); });
  return known(MakeOp::create(builder, loc, type, items));
}

Interpreter::Result Interpreter::convert(const Abstract &abstract, Type type) {
  if ((isScalar(type) || isa<WeakType>(type)) && classOf(abstract)) {
    KERN_TRY(number, asNumber(abstract, {isInteger(type) ? "int" : "float", "index"}));
    if (number.is(Kind::Number))
      return convert(number, type);
  }
  if (abstract.is(Kind::Number) && isa<WeakType>(type)) {
    KERN_TRY(real, convert(abstract, builder.getF64Type()));
    if (auto widening = real.value ? real.value.getDefiningOp<CastOp>() : nullptr; widening && isInteger(abstract.type))
      widening.setWeak(true);
    real.weak = true;
    return real;
  }
  if (abstract.is(Kind::Number) && isScalar(type)) {
    if (abstract.isWeakInteger() && isInteger(type) && !fitsIn(abstract.constant, type))
      return error() << abstract.describe() << " does not fit in " << spell(type) << "; use a wider type";
    if (abstract.constant)
      return Abstract::ofConstant(castConstant(cast<TypedAttr>(abstract.constant), type));
    return emit<CastOp>(type, abstract);
  }
  if (abstract.type == type)
    return abstract;
  if (auto view = dyn_cast<ViewType>(type); view && abstract.viewType() && abstract.viewType().isSubtypeOf(view))
    return emit<CastOp>(type, abstract);

  if (isForeignInteger(type))
    return error() << "kern's integers have a sign; write si32 or ui32, for example, in place of " << type;
  SmallVector<Type> types = itemTypes(type);
  auto from = dyn_cast_if_present<StructType>(abstract.type);
  auto to = dyn_cast<StructType>(type);
  bool isAlike = abstract.is(Kind::Tuple) || (isa_and_present<ArrayType>(abstract.type) && !to) ||
                 (from && to && from.getFieldNames() == to.getFieldNames());
  if (!isAlike || !isAggregate(type))
    return error() << "cannot convert " << abstract.describe() << " to " << spell(type)
                   << (abstract.viewType() ? "; index it to get an element" : "");
  std::vector<Abstract> parts = partsOf(abstract);
  if (parts.size() != types.size())
    return error() << "cannot convert " << abstract.describe() << " to " << spell(type) << ", which takes "
                   << counted(types.size(), "item");
  std::vector<Abstract> items;
  for (auto [item, itemType] : zip_equal(parts, types)) {
    KERN_TRY(converted, convert(item, itemType));
    items.push_back(converted);
  }
  if (isa<TupleType>(type))
    return Abstract::ofItems(Kind::Tuple, std::move(items));
  return emit<MakeOp>(type, map_to_vector(items, [&](const Abstract &item) { return materialize(item); }));
}

FailureOr<Value> Interpreter::valueAs(const Abstract &abstract, Type type) {
  KERN_TRY(converted, convert(abstract, type));
  return materialize(converted);
}

LogicalResult Interpreter::appendValues(const Abstract &shape, const Abstract &abstract,
                                        SmallVectorImpl<Value> &result) {
  for (auto [position, item] : enumerate(shape.items()))
    if (failed(appendValues(item, abstract.items().empty() ? abstract : abstract.items()[position], result)))
      return failure();
  if (!shape.isHole())
    return success();
  if (abstract.is(Kind::Dead)) {
    result.push_back(UndefinedOp::create(builder, loc, shape.type));
    return success();
  }
  KERN_TRY(value, valueAs(abstract.is(Kind::Unassigned) ? zero(shape.type) : abstract, shape.type));
  result.push_back(value);
  return success();
}

Interpreter::Result Interpreter::toIndex(const Abstract &given, StringRef role) {
  KERN_TRY(abstract, asNumber(given, {"index"}));
  if (!abstract.isIntegral())
    return error() << role << " must be an integer, but it is " << abstract.describe()
                   << (abstract.is(Kind::Number) ? "; convert it to one first" : "");
  return convert(abstract, indexType(builder.getContext()));
}

FailureOr<Type> Interpreter::toType(const Abstract &abstract) {
  if (!abstract.is(Kind::Type))
    return error() << "expected a type, but this is " << abstract.describe();
  engine.namesF64 |= mentionsF64(abstract.constant);
  return cast<TypeAttr>(abstract.constant).getValue();
}

Interpreter::Result Interpreter::truth(const Abstract &given) {
  KERN_TRY(abstract, asNumber(given, {"truth", "len"}));
  switch (abstract.kind) {
  case Kind::Number:
    return convert(abstract, builder.getI1Type());
  case Kind::Tuple:
    return boolean(!abstract.items().empty());
  case Kind::Range:
    return truth(tripCount(abstract));
  case Kind::String:
    return boolean(!cast<StringAttr>(abstract.constant).empty());
  case Kind::Unusable:
    return error() << cast<StringAttr>(abstract.constant).getValue();
  case Kind::Opaque:
    if (!isa<StructType>(abstract.type))
      return error() << abstract.describe() << " is neither true nor false; test its length or an element";
    [[fallthrough]];
  default:
    return boolean(!abstract.is(Kind::None));
  }
}

Interpreter::Result Interpreter::choose(const Abstract &condition, const Abstract &x, const Abstract &y) {
  if (condition.constant)
    return condition.integer() != 0 ? x : y;
  Abstract shape = join(x, y);
  if (shape.is(Kind::Conflict))
    return error() << "cannot choose at run time between " << x.describe() << " and " << y.describe();
  SmallVector<Value> chosen;
  SmallVector<Value> others;
  if (failed(appendValues(shape, x, chosen)) || failed(appendValues(shape, y, others)))
    return failure();
  for (auto [value, other] : zip_equal(chosen, others))
    value = builder.createOrFold<WhereOp>(loc, condition.value, value, other);
  ValueRange range = chosen;
  return fillHoles(shape, range);
}

void Interpreter::require(const Abstract &condition, StringRef message, Abstracts numbers, bool bounds) {
  if (condition.integer() == 1 || (bounds && engine.isLibrary))
    return;
  auto operands = map_to_vector(numbers, [&](const Abstract &value) { return materialize(value); });
  AssertOp::create(builder, loc, materialize(condition), message, operands, bounds);
}

} // namespace kern
