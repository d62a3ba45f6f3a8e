#include "Abstract.h"

#include "kern/Dialect/ViewTypes.h"

using namespace mlir;

namespace kern {

using Kind = Abstract::Kind;

Abstract Abstract::ofItems(Kind kind, std::vector<Abstract> items, Attribute constant) {
  return ofKind(kind, constant).withItems(std::move(items));
}

Abstract Abstract::withItems(std::vector<Abstract> items) const {
  for (Abstract &item : items)
    item.origin = {};
  Abstract result = *this;
  result.children = std::make_shared<std::vector<Abstract>>(std::move(items));
  return result;
}

Abstract Abstract::ofConstant(TypedAttr constant) {
  bool weak = constant.getType().isSignlessInteger(kWeakBits);
  Type type = weak ? indexType(constant.getContext()) : constant.getType();
  return {.kind = Kind::Number, .weak = weak, .type = type, .constant = constant};
}

Abstract Abstract::ofLiteral(Attribute literal) {
  if (isa<UnitAttr>(literal))
    return ofKind(Kind::None);
  if (isa<StringAttr>(literal))
    return ofKind(Kind::String, literal);
  if (isa<TypeAttr>(literal))
    return ofKind(Kind::Type, literal);
  if (auto function = dyn_cast<FlatSymbolRefAttr>(literal))
    return ofKind(Kind::Function, function.getAttr());
  Abstract number = ofConstant(cast<TypedAttr>(literal));
  number.weak = !isBool(number.type);
  return number;
}

Abstract Abstract::ofType(Type type) {
  if (isa<WeakType>(type))
    return {.kind = Kind::Number, .weak = true, .type = Float64Type::get(type.getContext())};
  auto tuple = dyn_cast<TupleType>(type);
  if (!tuple)
    return {.kind = isScalar(type) ? Kind::Number : Kind::Opaque, .type = type};
  std::vector<Abstract> items;
  for (Type item : tuple)
    items.push_back(ofType(item));
  return ofItems(Kind::Tuple, std::move(items));
}

std::optional<int64_t> Abstract::integer() const {
  auto number = dyn_cast_if_present<IntegerAttr>(constant);
  if (!number)
    return std::nullopt;
  const APInt &bits = number.getValue();
  return (type.isSignedInteger() ? bits : bits.zext(kWeakBits)).trySExtValue();
}

Type Abstract::runtimeType(MLIRContext *context) const {
  if (!is(Kind::Tuple))
    return type;
  SmallVector<Type> types;
  for (const Abstract &item : items())
    if (!types.emplace_back(item.runtimeType(context)))
      return {};
  return TupleType::get(context, types);
}

bool Abstract::holds(function_ref<bool(const Abstract &)> test) const {
  return test(*this) || any_of(items(), [&](const Abstract &item) { return item.holds(test); });
}

bool Abstract::isStatic() const {
  return isMember() || is(Kind::Type) || is(Kind::Class) || is(Kind::String) || is(Kind::None) ||
         (is(Kind::Function) && items().empty());
}

bool Abstract::isConstant() const {
  return !holds([](const Abstract &part) { return (part.type && !part.constant) || part.isVariable(); });
}

std::optional<unsigned> Abstract::findField(Attribute name) const {
  auto names = dyn_cast_if_present<ArrayAttr>(constant);
  if (!names || !is_contained(names, name))
    return std::nullopt;
  return llvm::find(names, name) - names.begin();
}

StringAttr Abstract::fieldName(size_t position) const { return cast<StringAttr>(cast<ArrayAttr>(constant)[position]); }

const Abstract &Abstract::decayed() const {
  std::optional<unsigned> position = owner ? findField(ClassOp(owner).getStandsForAttr()) : std::nullopt;
  return position ? items()[*position].decayed() : *this;
}

bool Abstract::operator==(const Abstract &other) const {
  return kind == other.kind && weak == other.weak && pending == other.pending && fromEnd == other.fromEnd &&
         isMethod == other.isMethod && slot == other.slot && type == other.type && constant == other.constant &&
         value == other.value && owner == other.owner && (children == other.children || items() == other.items());
}

llvm::hash_code hash_value(const Abstract &abstract) {
  return llvm::hash_combine(abstract.kind, abstract.type, abstract.constant, abstract.items());
}

//===----------------------------------------------------------------------===//
// Joins
//===----------------------------------------------------------------------===//

bool fitsIn(Attribute constant, Type type) {
  const APInt value = cast<IntegerAttr>(constant).getValue();
  unsigned width = type.getIntOrFloatBitWidth();
  return type.isSignedInteger() ? value.isSignedIntN(width) : value.isIntN(width);
}

static Type promoteTyped(Type a, Type b) {
  if (isFloat(a) != isFloat(b))
    return isFloat(a) ? a : b;
  if (holdsEveryValue(a, b))
    return a;
  if (holdsEveryValue(b, a))
    return b;
  Type unsignedOne = a.isUnsignedInteger() ? a : b;
  unsigned width = unsignedOne.getIntOrFloatBitWidth();
  return width == 64 ? unsignedOne : IntegerType::get(a.getContext(), 2 * width, IntegerType::Signed);
}

Abstract promote(const Abstract &a, const Abstract &b) {
  if (!a.weak && !b.weak)
    return Abstract::ofType(promoteTyped(a.type, b.type));
  if (a.weak && b.weak)
    return Abstract::ofType(isFloat(a.type) || isFloat(b.type) ? WeakType::get(a.type.getContext()) : a.type);
  const Abstract &weak = a.weak ? a : b;
  Type typed = a.weak ? b.type : a.type;
  return Abstract::ofType(isFloat(typed) || (isInteger(typed) && weak.isWeakInteger()) ? typed : weak.type);
}

Abstract mapItems(const Abstract &parent, function_ref<Abstract(const Abstract &)> map) {
  if (parent.items().empty())
    return parent;
  std::vector<Abstract> items;
  items.reserve(parent.items().size());
  for (const Abstract &item : parent.items())
    if (items.emplace_back(map(item)).is(Kind::Conflict) && !parent.is(Kind::Outputs))
      return items.back();
  return parent.withItems(std::move(items));
}

/// Numbers and records of numbers read 0 where they were not assigned, but there is no such view.
static Abstract joinUnassigned(const Abstract &assigned) {
  if (assigned.is(Kind::Opaque) && !isStorable(assigned.type))
    return Abstract::ofItems(Kind::Conflict, {assigned, Abstract::ofKind(Kind::Unassigned)});
  if (assigned.type)
    return assigned.is(Kind::Number) ? promote(assigned, assigned) : Abstract::ofType(assigned.type);
  return assigned.isMember() ? assigned : mapItems(assigned, joinUnassigned);
}

Abstract join(const Abstract &a, const Abstract &b) {
  if (b.is(Kind::Dead) || a.is(Kind::Conflict) || a == b)
    return a;
  if (a.is(Kind::Dead) || b.is(Kind::Conflict))
    return b;
  if (a.is(Kind::Unassigned) && b.is(Kind::Unassigned))
    return a.pending ? a : b;
  if (a.is(Kind::Unassigned) || b.is(Kind::Unassigned))
    return joinUnassigned(a.is(Kind::Unassigned) ? b : a);

  if ((a.owner || b.owner) && a.decayed().is(Kind::Number) && b.decayed().is(Kind::Number))
    return join(promote(a.decayed(), a.decayed()), promote(b.decayed(), b.decayed()));
  if (a.is(Kind::Number) && b.is(Kind::Number)) {
    Abstract joined = promote(a, b);
    // A literal that does not fit needs a wider type. If none holds both sides, converting it will report that.
    for (auto [side, other] : {std::pair(&a, &b), std::pair(&b, &a)}) {
      if (!side->isWeakInteger() || !isInteger(joined.type) || fitsIn(side->constant, joined.type))
        continue;
      Type wide = IntegerType::get(a.type.getContext(), 64,
                                   fitsIn(side->constant, side->type) ? IntegerType::Signed : IntegerType::Unsigned);
      if (other->weak || holdsEveryValue(wide, other->type))
        joined.type = wide;
    }
    return joined;
  }
  if (a.is(Kind::Opaque) && a.type == b.type)
    return Abstract::ofType(a.type);
  if (a.viewType() && b.viewType())
    if (ViewType joined = joinViewTypes(a.viewType(), b.viewType()))
      return Abstract::ofType(joined);
  // A tuple with names and one without join as one without.
  bool isAlike = (a.constant == b.constant && a.owner == b.owner && a.isMethod == b.isMethod && !a.isMember()) ||
                 (a.is(Kind::Tuple) && (!a.owner || !b.owner));
  if (a.kind == b.kind && isAlike && a.items().size() == b.items().size() && !a.items().empty()) {
    const Abstract *other = b.items().begin();
    return mapItems(b.owner || !a.owner ? a : Abstract::ofItems(a.kind, a.items()),
                    [&](const Abstract &item) { return join(item, *other++); });
  }
  return Abstract::ofItems(Kind::Conflict, {a, b});
}

//===----------------------------------------------------------------------===//
// Holes
//===----------------------------------------------------------------------===//

Abstract withHoles(const Abstract &abstract, Region *region) {
  if (!abstract.value)
    return mapItems(abstract, [&](const Abstract &item) { return withHoles(item, region); });
  Abstract result = abstract;
  if (!region || region->isAncestor(result.value.getParentRegion()))
    result.value = nullptr;
  return result;
}

Abstract withoutConstants(const Abstract &abstract) {
  if (abstract.is(Kind::Number) && abstract.constant && !abstract.isWeakInteger())
    return promote(abstract, abstract);
  bool isData = abstract.is(Kind::Tuple) || (abstract.is(Kind::Record) && !abstract.isMember());
  return isData ? mapItems(abstract, withoutConstants) : abstract;
}

void appendHoleTypes(const Abstract &shape, SmallVectorImpl<Type> &types) {
  if (shape.isHole())
    types.push_back(shape.type);
  for (const Abstract &item : shape.items())
    appendHoleTypes(item, types);
}

Abstract fillHoles(const Abstract &shape, ValueRange &values) {
  if (!shape.isHole())
    return mapItems(shape, [&](const Abstract &item) { return fillHoles(item, values); });
  Abstract result = shape;
  result.value = values.front();
  values = values.drop_front();
  return result;
}

Abstract addParameters(Block &block, const Abstract &shape, Location loc) {
  SmallVector<Type> types;
  appendHoleTypes(shape, types);
  block.addArguments(types, SmallVector<Location>(types.size(), loc));
  ValueRange parameters = block.getArguments().take_back(types.size());
  return fillHoles(shape, parameters);
}

} // namespace kern
