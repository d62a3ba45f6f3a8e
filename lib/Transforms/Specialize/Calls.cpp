// The interpreter's calls: of generic functions, of concrete ones, and of types.
#include "Interpreter.h"

using namespace mlir;

namespace kern {

/// One argument for each of `names`.
FailureOr<std::vector<Abstract>> Interpreter::bind(StringRef callee, ArrayRef<Attribute> names, DictionaryAttr defaults,
                                                   Abstracts arguments, ArrayRef<Attribute> keywords) {
  std::vector<Abstract> bound = arguments.drop_back(keywords.size());
  if (bound.size() > names.size())
    return error() << "'" << callee << "' takes " << names.size() << " arguments, but " << bound.size() << " are given";
  bound.resize(names.size());
  for (auto [keyword, argument] : zip_equal(keywords, arguments.take_back(keywords.size()))) {
    size_t position = find(names, keyword) - names.begin();
    if (position == names.size())
      return error() << "'" << callee << "' has no parameter " << keyword;
    if (!bound[position].is(Kind::Dead))
      return error() << "'" << callee << "' is given " << keyword << " twice";
    bound[position] = argument;
  }
  for (auto [name, argument] : zip_equal(names, bound)) {
    if (!argument.is(Kind::Dead))
      continue;
    auto source = defaults ? defaults.getAs<FlatSymbolRefAttr>(cast<StringAttr>(name)) : nullptr;
    if (!source)
      return error() << "'" << callee << "' is missing the argument " << name;
    if (FuncOp function = engine.lookup(source.getAttr()); function && !function.getNames().empty())
      return error() << "the default of " << name << " must be a function without parameters, which '"
                     << source.getValue() << "' is not";
    KERN_TRY(value, call(source.getAttr(), {}, {}, mode));
    argument = value;
  }
  return bound;
}

Interpreter::Result Interpreter::construct(Type type, Abstracts arguments, ArrayRef<Attribute> keywords) {
  if (auto record = dyn_cast<StructType>(type)) {
    SmallVector<Attribute> names(record.getFieldNames());
    KERN_TRY(fields, bind(record.getName(), names, nullptr, arguments, keywords));
    return convert(Abstract::ofItems(Kind::Tuple, fields), type);
  }
  if (!keywords.empty() || (!isAggregate(type) && arguments.size() != 1))
    return error() << "a conversion to " << type << " takes one argument, without a keyword";
  if (isAggregate(type))
    return convert(Abstract::ofItems(Kind::Tuple, arguments), type);
  return isBool(type) ? truth(arguments[0]) : convert(arguments[0], type);
}

Interpreter::Result Interpreter::apply(const Abstract &callee, Abstracts given, ArrayRef<Attribute> keywords) {
  if (callee.is(Kind::Type))
    return construct(*toType(callee), given, keywords);
  if (!callee.is(Kind::Function))
    return error() << callee.describe() << " cannot be called";
  auto name = cast<StringAttr>(callee.constant);
  Specializer::Mode inner = mode;
  if (RemapOp rule = engine.findRule(FlatSymbolRefAttr::get(name), given, inner))
    return call(rule.getReplacementAttr().getAttr(), given, keywords, inner);
  SmallVector<Abstract> arguments(callee.items());
  append_range(arguments, given);
  return call(name, arguments, keywords, mode);
}

Interpreter::Result Interpreter::call(StringAttr name, Abstracts given, ArrayRef<Attribute> keywords,
                                      const Specializer::Mode &calleeMode) {
  FuncOp callee = engine.lookup(name);
  if (!callee)
    return error() << "there is no function '" << name.getValue() << "'";
  KERN_TRY(arguments, bind(name, callee.getNames().getValue(), callee.getDefaultsAttr(), given, keywords));
  if (!callee.isGeneric())
    return callConcrete(callee, arguments, calleeMode);

  std::vector<Abstract> shapes = arguments;
  for (Abstract &shape : shapes)
    shape = withHoles(shape);
  FailureOr<Specializer::Specialization> specialization = engine.specialize(callee, shapes, calleeMode, loc);
  // Raising for these types is an error now. Raising for values that merely happen to be known waits for run time.
  if (succeeded(specialization) && specialization->certainRaise) {
    llvm::transform(shapes, shapes.begin(),
                    [](const Abstract &shape) { return shape.weak ? shape : withoutConstants(shape); });
    specialization = engine.specialize(callee, shapes, calleeMode, loc);
  }
  KERN_TRY(made, specialization);
  if (made.certainRaise)
    return engine.reportRaise(made.certainRaise, name, shapes, loc);
  SmallVector<Value> operands;
  for (auto [shape, argument] : zip_equal(shapes, arguments))
    if (failed(appendValues(shape, argument, operands)))
      return failure();
  ValueRange results =
      CallOp::create(builder, loc, made.function.getResults(), made.function.getSymName(), operands).getResults();
  return fillHoles(made.result, results);
}

/// Only weak numbers convert, as a concrete function says exactly what it takes. Its signless integers count as signed.
Interpreter::Result Interpreter::callConcrete(FuncOp callee, Abstracts arguments, const Specializer::Mode &calleeMode) {
  auto withSign = [&](Type type) -> Type {
    if (!isForeignInteger(type))
      return type;
    return builder.getIntegerType(type.isIndex() ? 64 : type.getIntOrFloatBitWidth(), /*isSigned=*/true);
  };
  auto retype = [&](Value value, Type type) {
    return value.getType() == type ? value : BitcastOp::create(builder, loc, type, value);
  };
  SmallVector<Value> operands;
  for (auto [argument, declared, name] :
       zip_equal(arguments, callee.getBlock().getArgumentTypes(), callee.getNames())) {
    Type type = withSign(declared);
    if (argument.is(Kind::Number) && argument.type != type &&
        !(argument.weak && (isFloat(type) || (argument.isWeakInteger() && isInteger(type)))))
      return error() << "'" << callee.getName() << "' takes " << type << " for " << name << ", but is given "
                     << argument.describe();
    KERN_TRY(value, valueAs(argument, type));
    operands.push_back(retype(value, declared));
  }
  KERN_TRY(made, engine.specialize(callee, {}, calleeMode, loc));
  std::vector<Abstract> results;
  for (Value result :
       CallOp::create(builder, loc, callee.getResults(), made.function.getSymName(), operands).getResults())
    results.push_back(known(retype(result, withSign(result.getType()))));
  if (results.size() > 1)
    return Abstract::ofItems(Kind::Tuple, std::move(results));
  return results.empty() ? Abstract::ofKind(Kind::None) : results.front();
}

} // namespace kern
