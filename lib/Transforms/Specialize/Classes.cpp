// The interpreter's records and classes: attributes, constructors, and the methods that stand for operators.
#include "Interpreter.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern {

using Kind = Abstract::Kind;

static StringAttr findIn(std::optional<DictionaryAttr> table, StringRef name) {
  auto symbol = table ? table->getAs<FlatSymbolRefAttr>(name) : nullptr;
  return symbol ? symbol.getAttr() : nullptr;
}

bool hasField(const Abstract &value, StringAttr name) {
  return value.findField(name) || (value.type && findItem(value.type, name));
}

ClassOp Interpreter::classOf(const Abstract &object) {
  return object.owner && !object.is(Kind::Class) ? object.owner : engine.classOf(object.type);
}

/// The class that a compile-time type or class is.
ClassOp Interpreter::asClass(const Abstract &value) {
  if (value.is(Kind::Type))
    return engine.classOf(cast<TypeAttr>(value.constant).getValue());
  return value.is(Kind::Class) ? value.owner : nullptr;
}

Abstract Interpreter::typeOf(const Abstract &value) {
  if (value.owner && !value.is(Kind::Class))
    return {.kind = Kind::Class, .owner = value.owner};
  Type type = value.runtimeType(builder.getContext());
  return Abstract::ofKind(Kind::Type, TypeAttr::get(type ? type : builder.getNoneType()));
}

Interpreter::Result Interpreter::makeRecord(ClassOp owner, ArrayAttr names, Abstracts fields) {
  KERN_TRY(record, bundle(owner.getTuple() ? Kind::Tuple : Kind::Record, fields, names));
  record.owner = owner;
  if (record.isMember() && !record.isConstant())
    return error() << "the members of " << record.className() << " must be known at compile time";
  return record;
}

Interpreter::Result Interpreter::construct(const Abstract &callee, Abstracts arguments, ArrayRef<Attribute> keywords) {
  ClassOp owner = asClass(callee);
  if (owner && owner.getConstructor())
    return call(owner.getConstructorAttr().getAttr(), arguments, keywords, mode);
  DictionaryAttr defaults = owner ? owner.getDefaultsAttr() : nullptr;
  if (callee.is(Kind::Class)) {
    ArrayAttr names = owner.getFieldsAttr();
    if (!names)
      return error() << "a kernel cannot make a new " << callee.className() << "; make it outside, and pass it in";
    KERN_TRY(fields, bind({owner.getName(), names.getValue(), defaults}, arguments, keywords));
    return makeRecord(owner, names, fields);
  }
  Type type = *toType(callee);
  if (isElementwise(type) && keywords.empty())
    return fromComponents(cast<StructType>(type), arguments);
  if (auto structure = dyn_cast<StructType>(type)) {
    SmallVector<Attribute> names(structure.getFieldNames());
    KERN_TRY(fields, bind({structure.getName(), names, defaults}, arguments, keywords));
    return convert(Abstract::ofItems(Kind::Tuple, fields), type);
  }
  if (!keywords.empty() || (!isAggregate(type) && arguments.size() != 1))
    return error() << "a conversion to " << spell(type) << " takes one argument, without a keyword";
  if (isAggregate(type))
    return convert(Abstract::ofItems(Kind::Tuple, arguments), type);
  return isBool(type) ? truth(arguments[0]) : convert(arguments[0], type);
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

StringAttr Interpreter::findMethod(const Abstract &object, StringRef name) {
  ClassOp owner = classOf(object);
  return owner ? findIn(owner.getMethods(), name) : nullptr;
}

Interpreter::Result Interpreter::classAttribute(const Abstract &object, StringAttr name) {
  ClassOp ofObject = classOf(object);
  ClassOp owner = ofObject ? ofObject : asClass(object);
  if (!owner)
    return Abstract();
  if (StringAttr getter = findIn(owner.getGetters(), name); getter && ofObject)
    return callMethod(getter, object);
  if (StringAttr method = findIn(owner.getMethods(), name)) {
    Abstract function =
        Abstract::ofItems(Kind::Function, ofObject ? std::vector{object} : std::vector<Abstract>(), method);
    function.isMethod = ofObject != nullptr;
    return function;
  }
  StringAttr member = findIn(owner.getMembers(), name);
  return member ? call(member, {}, {}, mode) : Abstract();
}

bool Interpreter::hasAttribute(const Abstract &object, StringAttr name) {
  if (object.viewType())
    return is_contained({"shape", "ndim", "size", "itemsize", "dtype", "T"}, name.getValue());
  if (hasField(object, name) || (object.is(Kind::Number) && name == "dtype"))
    return true;
  ClassOp ofObject = classOf(object);
  ClassOp owner = ofObject ? ofObject : asClass(object);
  return owner && (findIn(owner.getMethods(), name) || findIn(owner.getMembers(), name) ||
                   (ofObject && findIn(owner.getGetters(), name)));
}

bool Interpreter::handlesKey(const Abstract &object, const Abstract &key) {
  ClassOp owner = classOf(object);
  if (!owner || !key.is(Kind::String))
    return findOperator(object, "store") || findOperator(object, "load");
  auto name = cast<StringAttr>(key.constant);
  return !hasField(object, name) && (findIn(owner.getGetters(), name) || findIn(owner.getSetters(), name));
}

/// Assigns to `path` of the object that `place` holds, whose class handles the first key.
LogicalResult Interpreter::updateThroughClass(const Abstract &place, Abstracts path, const Abstract &value) {
  KERN_TRY(object, readPlace(place));
  object.origin = {.place = &place};
  const Abstract &key = path.front();
  auto name = key.is(Kind::String) ? cast<StringAttr>(key.constant) : nullptr;
  std::string part = (name ? "the property " + quote(name) : "an item") + " of " + object.describe();
  if (path.size() > 1) {
    KERN_TRY(old, name ? get(object, name) : subscript(object, key));
    KERN_TRY(updated, update(old, path.drop_front(), value));
    if (updated == old)
      return success();
    return error() << part << " is a copy, so this change would be lost; change it in a variable, and assign that back";
  }
  StringAttr setter = name ? findIn(classOf(object).getSetters(), name) : findOperator(object, "store");
  if (!setter)
    return error() << part << " can be read, but not assigned";
  return name ? callMethod(setter, {object, value}) : callMethod(setter, {object, key, value});
}

//===----------------------------------------------------------------------===//
// Operators
//===----------------------------------------------------------------------===//

StringAttr Interpreter::findOperator(const Abstract &object, const Twine &name) {
  return classOf(object) ? findMethod(object, ("op." + name).str()) : nullptr;
}

Interpreter::Result Interpreter::callMethod(StringAttr method, Abstracts arguments) {
  return apply(Abstract::ofKind(Kind::Function, method), arguments);
}

/// Dead if the class of the first argument lacks the operator, or if that declines.
Interpreter::Result Interpreter::tryOperator(const Twine &name, Abstracts arguments) {
  StringAttr method = findOperator(arguments.front(), name);
  if (!method)
    return Abstract();
  KERN_TRY(result, callMethod(method, arguments));
  return result.is(Kind::Unusable) ? Abstract() : result;
}

/// Whether all that `method` ever gives is its first argument itself.
static bool returnsItsObject(FuncOp method) {
  VarOp object = method.getBlock().args_empty() ? nullptr : referenceTo(method.getBlock().getArgument(0));
  auto visit = [&](ReturnOp exit) {
    Operation *source = exit.getNumOperands() == 1 ? exit.getOperand(0).getDefiningOp() : nullptr;
    bool isObject = isa_and_present<ReadOp>(source) && source->getOperand(0) == object;
    return isObject || isa_and_present<UnusableOp>(source) ? WalkResult::advance() : WalkResult::interrupt();
  };
  return object && none_of(object->getUsers(), llvm::IsaPred<AssignOp>) && !method.walk(visit).wasInterrupted();
}

/// Tries the in-place, the plain and the reflected form. Dead if none serves.
Interpreter::Result Interpreter::tryArithmetic(Operation *op, StringRef name, Abstracts operands) {
  if (op->hasAttr(kInPlaceAttribute)) {
    KERN_TRY(changed, tryOperator("i" + name, operands));
    isInPlaceResult[op->getResult(0)] = !changed.is(Kind::Dead) && !changed.is(Kind::None) &&
                                        returnsItsObject(engine.lookup(findOperator(operands[0], "i" + name)));
    if (!changed.is(Kind::Dead))
      return changed;
  }
  KERN_TRY(result, tryOperator(name, operands));
  return result.is(Kind::Dead) && operands.size() == 2 ? tryOperator("r" + name, {operands[1], operands[0]}) : result;
}

/// Dead if the classes have nothing to say.
Interpreter::Result Interpreter::tryComparison(Predicate predicate, const Abstract &x, const Abstract &y) {
  using enum Predicate;
  constexpr std::array kMirrored = {Eq, Ne, Gt, Ge, Lt, Le};
  KERN_TRY(direct, tryOperator(stringifyPredicate(predicate), {x, y}));
  if (!direct.is(Kind::Dead))
    return direct;
  KERN_TRY(mirrored, tryOperator(stringifyPredicate(kMirrored[static_cast<unsigned>(predicate)]), {y, x}));
  if (!mirrored.is(Kind::Dead) || predicate != Ne)
    return mirrored;
  KERN_TRY(equal, tryComparison(Eq, x, y));
  if (equal.is(Kind::Dead))
    return equal;
  KERN_TRY(holds, truth(equal));
  return emit<NotOp>(holds);
}

/// The number that an object stands for, by the first of `operators` that it has; else the object itself.
Interpreter::Result Interpreter::asNumber(const Abstract &object, ArrayRef<StringRef> operators) {
  for (StringRef name : operators) {
    KERN_TRY(number, tryOperator(name, object));
    if (number.is(Kind::Number))
      return number;
    if (!number.is(Kind::Dead))
      return error() << "the operator " << quote(name) << " of " << object.describe()
                     << " must give a number, but gives " << number.describe();
  }
  return object.decayed();
}

/// What a loop over the object visits, if its class says; else the object itself.
Interpreter::Result Interpreter::asItems(const Abstract &object) {
  KERN_TRY(items, tryOperator("items", object));
  if (findOperator(items, "items"))
    return error() << "the items of " << object.describe() << " must be a tuple, a view or a range, but are "
                   << items.describe();
  return items.is(Kind::Dead) ? object : items;
}

//===----------------------------------------------------------------------===//
// Questions
//===----------------------------------------------------------------------===//

Interpreter::Result Interpreter::same(const Abstract &x, const Abstract &y) {
  // Members that met at a join have become their numbers.
  if (x.value && x.is(Kind::Number) && y.decayed().is(Kind::Number) && y.owner)
    return compare(Predicate::Eq, x, y);
  if (y.value && y.is(Kind::Number) && x.owner)
    return same(y, x);
  if (x.kind != y.kind || x.owner != y.owner)
    return boolean(false);
  if (x.is(Kind::Number))
    return isBool(x.type) == isBool(y.type) ? compare(Predicate::Eq, x, y) : boolean(false);
  if (x.isStatic() || y.isStatic() || (x.is(Kind::Function) && x.constant != y.constant))
    return boolean(x == y);
  return error() << "cannot tell whether " << x.describe() << " is the same object as " << y.describe()
                 << ", since a kernel keeps no identity of such values; compare their contents";
}

Interpreter::Result Interpreter::extends(const Abstract &derived, const Abstract &base) {
  if (base.is(Kind::Tuple)) {
    for (const Abstract &item : base.items())
      if (Result found = extends(derived, item); failed(found) || found->integer() == 1)
        return found;
    return boolean(false);
  }
  for (const Abstract *side : {&derived, &base})
    if (!side->is(Kind::Type) && !side->is(Kind::Class))
      return error() << "expected a type or a class, but this is " << side->describe();
  ClassOp own = asClass(derived);
  ClassOp other = asClass(base);
  return boolean(derived == base || (own && own == other) ||
                 (own && other && own.getBases() && is_contained(*own.getBases(), SymbolRefAttr::get(other))));
}

/// The value of an op of ClassOps.td.
Interpreter::Result Interpreter::evaluateClassOp(Operation &op, Abstracts operands) {
  return TypeSwitch<Operation *, Result>(&op)
      .Case([&](RecordOp record) {
        return makeRecord(engine.lookupClass(record.getOwnerAttr().getAttr()), record.getFields(), operands);
      })
      .Case([&](OperatorOp use) -> Result {
        KERN_TRY(result, tryArithmetic(use, use.getMnemonic(), operands));
        if (!result.is(Kind::Dead))
          return result;
        return error() << "the operator " << operatorSign(use.getMnemonic()) << " is not defined for "
                       << llvm::join(map_range(operands, std::mem_fn(&Abstract::describe)), " and ");
      })
      .Case([&](HasOp test) { return boolean(hasAttribute(operands[0], test.getKeyAttr())); })
      .Case([&](ExtendsOp) { return extends(operands[0], operands[1]); })
      .Case([&](SameOp) { return same(operands[0], operands[1]); });
}

} // namespace kern
