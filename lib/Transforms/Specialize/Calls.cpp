// The interpreter's calls: of generic functions, with values or with places, and of concrete ones.
#include "Interpreter.h"

using namespace mlir;

namespace kern {

/// One argument for each of the names.
FailureOr<std::vector<Abstract>> Interpreter::bind(const Signature &signature, Abstracts arguments,
                                                   ArrayRef<Attribute> keywords) {
  auto refuse = [&] { return error() << quote(sourceName(signature.name)); };
  ArrayRef<Attribute> names = signature.names;
  Abstracts plain = arguments.drop_back(keywords.size());
  size_t most = signature.variadic.value_or(signature.positional.value_or(names.size()));
  size_t uncounted = std::min(signature.captures, most);
  if (plain.size() > most && !signature.variadic)
    return refuse() << " takes " << counted(most - uncounted, "argument")
                    << (most < names.size() ? " without a keyword" : "") << ", but is given "
                    << plain.size() - uncounted;
  std::vector<Abstract> bound = plain.take_front(most);
  bound.resize(names.size());
  if (signature.variadic) {
    KERN_TRY(rest, bundle(Kind::Tuple, plain.drop_front(std::min(most, plain.size()))));
    bound[most] = rest;
  }
  for (auto [keyword, argument] : zip_equal(keywords, arguments.take_back(keywords.size()))) {
    size_t position = find(names.drop_front(uncounted), keyword) - names.begin();
    if (position == names.size() || position == signature.variadic)
      return refuse() << " has no parameter " << quote(cast<StringAttr>(keyword));
    if (!bound[position].is(Kind::Dead))
      return refuse() << " is given " << quote(cast<StringAttr>(keyword)) << " twice";
    bound[position] = argument;
  }
  for (auto [attribute, argument] : zip_equal(names, bound)) {
    if (!argument.is(Kind::Dead))
      continue;
    auto name = cast<StringAttr>(attribute);
    auto source = signature.defaults ? signature.defaults.getAs<FlatSymbolRefAttr>(name) : nullptr;
    if (!source)
      return refuse() << " is missing the argument " << quote(name);
    if (FuncOp function = engine.lookup(source.getAttr()); function && !function.getNames().empty())
      return error() << "the default of " << quote(name) << " must be a function without parameters, which "
                     << quote(source.getValue()) << " is not";
    KERN_TRY(value, call(source.getAttr(), {}, {}, mode));
    argument = value;
  }
  return bound;
}

Interpreter::Result Interpreter::runApply(ApplyOp op, Abstracts operands) {
  SmallVector<Abstract> arguments;
  for (auto [position, argument] : enumerate(operands.drop_front())) {
    if (!is_contained(op.getSpread().value_or(ArrayRef<int64_t>()), static_cast<int64_t>(position))) {
      arguments.push_back(argument);
      continue;
    }
    KERN_TRY(items, itemsOf(argument));
    append_range(arguments, items);
  }
  ArrayAttr keywords = op.getKeywordsAttr();
  return apply(operands.front(), arguments, keywords ? keywords.getValue() : ArrayRef<Attribute>());
}

/// The arguments in the order of the function's parameters, as far as they are given. A rule's types are in that order.
static SmallVector<Abstract> inDeclaredOrder(FuncOp function, size_t captures, ArrayRef<Abstract> arguments,
                                             ArrayRef<Attribute> keywords) {
  SmallVector<Abstract> ordered(arguments.drop_back(keywords.size()));
  ArrayRef<Attribute> names = function ? function.getNames().getValue() : ArrayRef<Attribute>();
  for (size_t next = captures + ordered.size(); next < names.size() && is_contained(keywords, names[next]); ++next)
    ordered.push_back(arguments.take_back(keywords.size())[find(keywords, names[next]) - keywords.begin()]);
  return ordered;
}

Interpreter::Result Interpreter::apply(const Abstract &callee, Abstracts given, ArrayRef<Attribute> keywords) {
  if (callee.is(Kind::Type) || callee.is(Kind::Class))
    return construct(callee, given, keywords);
  if (callee.is(Kind::Unusable))
    return error() << cast<StringAttr>(callee.constant).getValue();
  StringAttr name = callee.is(Kind::Function) ? cast<StringAttr>(callee.constant) : findOperator(callee, "call");
  if (!name)
    return error() << callee.describe() << " cannot be called" << (callee.viewType() ? "; index it with []" : "");

  SmallVector<Abstract> arguments(callee.is(Kind::Function) ? callee.items() : ArrayRef(callee));
  size_t captures = callee.is(Kind::Function) && !callee.isMethod ? arguments.size() : 0;
  // A method that has been kept or passed holds a copy of its object.
  auto access = callee.isMethod && callee.origin.expression ? callee.origin.expression.getDefiningOp<GetOp>() : nullptr;
  if (auto key = access ? dyn_cast<StringAttr>(access.getKey()) : nullptr) {
    Abstract object = operand(access.getAggregate());
    if (!hasField(object, key) && findMethod(object, key) == name)
      arguments.front() = object;
  }
  append_range(arguments, given);

  Specializer::Mode inner = mode;
  Abstracts visible = Abstracts(arguments).drop_front(captures);
  SmallVector<Abstract> ordered = inDeclaredOrder(engine.lookup(name), captures, visible, keywords);
  if (RemapOp rule = engine.findRule(FlatSymbolRefAttr::get(name), ordered, inner))
    return call(rule.getReplacementAttr().getAttr(), visible, keywords, inner);
  return call(name, arguments, keywords, mode, captures);
}

FailureOr<Interpreter::Invocation> Interpreter::prepare(FuncOp callee, std::vector<Abstract> arguments,
                                                        const Specializer::Mode &calleeMode) {
  SmallVector<unsigned> handed = handOverCells(arguments);
  std::vector<Abstract> shapes;
  for (const Abstract &argument : arguments)
    shapes.emplace_back(withHoles(argument)).origin = {};
  FailureOr<Specializer::Specialization> specialization = engine.specialize(callee, shapes, calleeMode, loc);
  // Raising for these types is an error now. Raising for values that merely happen to be known waits for run time.
  // What a kernel's scaffolding passes on are the constants that the user asked for.
  if (succeeded(specialization) && specialization->certainRaise && (entry || !isa<UnknownLoc>(loc))) {
    llvm::transform(shapes, shapes.begin(),
                    [](const Abstract &shape) { return shape.weak ? shape : withoutConstants(shape); });
    specialization = engine.specialize(callee, shapes, calleeMode, loc);
  }
  KERN_TRY(made, specialization);
  if (made.certainRaise)
    return engine.reportRaise(*made.certainRaise, {callee, shapes, loc});
  return Invocation{std::move(arguments), std::move(shapes), std::move(handed), std::move(made)};
}

bool Interpreter::Invocation::assigns(unsigned slot) const {
  return any_of(made.assignedCells, [&](unsigned cell) { return handed[cell] == slot; });
}

Interpreter::Result Interpreter::invoke(const Invocation &invocation) {
  SmallVector<Value> operands;
  for (auto [shape, argument] : zip_equal(invocation.shapes, invocation.arguments))
    if (failed(appendValues(shape, argument, operands)))
      return failure();
  for (StringAttr key : invocation.made.hidden) {
    KERN_TRY(value, provided(key));
    if (failed(appendValues(engine.provided[key], value, operands)))
      return failure();
  }
  FuncOp function = invocation.made.function;
  ValueRange results =
      CallOp::create(builder, loc, function.getResults(), function.getSymName(), operands).getResults();
  for (unsigned cell : invocation.made.assignedCells)
    assignedAt[invocation.handed[cell]] = engine.interpretedOps;
  auto isPlace = [](const Abstract &part) { return part.is(Kind::Place) || part.isVariable(); };
  if (invocation.made.changesParts && any_of(invocation.arguments, [&](const Abstract &a) { return a.holds(isPlace); }))
    changedAt = engine.interpretedOps;
  return takeBackCells(fillHoles(invocation.made.result, results), invocation.handed);
}

Interpreter::Result Interpreter::call(StringAttr name, Abstracts given, ArrayRef<Attribute> keywords,
                                      const Specializer::Mode &calleeMode, size_t captures) {
  FuncOp callee = engine.lookup(name);
  if (!callee)
    return error() << "there is no function " << quote(name);
  KERN_TRY(arguments, bind({name, callee.getNames().getValue(), callee.getDefaultsAttr(), callee.getVariadic(),
                            callee.getPositional(), captures},
                           given, keywords));
  for (Abstract &argument : arguments) {
    KERN_TRY(current, refreshed(argument));
    argument = current;
  }
  if (!callee.isGeneric())
    return callConcrete(callee, arguments, calleeMode);

  // Most functions change nothing of their callers', so values are tried first.
  KERN_TRY(invocation, prepare(callee, arguments, calleeMode));
  bool changesCells =
      any_of(invocation.made.result.items().drop_front(), [](const Abstract &cell) { return !cell.is(Kind::Dead); });
  if (invocation.made.changedParameters.empty() && !changesCells)
    return invoke(invocation);
  return callWithPlaces(callee, arguments, invocation, calleeMode);
}

/// A variable is passed as a place even where it is only read, since it may be the one that is changed.
Interpreter::Result Interpreter::callWithPlaces(FuncOp callee, Abstracts arguments, const Invocation &trial,
                                                const Specializer::Mode &calleeMode) {
  std::vector<Abstract> passed = arguments;
  for (auto [parameter, argument] : zip_equal(callee.getBlock().getArguments(), passed)) {
    if (!referenceTo(parameter) || !isChangeable(argument) || argument.origin.isCopy)
      continue;
    bool isChanged = is_contained(trial.made.changedParameters, parameter.getArgNumber());
    const Abstract *given = argument.origin.place;
    KERN_TRY(source, given ? (Source{Source::Found, *given}) : sourceOf(argument.origin.expression, isChanged));
    if (source.kind == Source::Undecided) {
      auto assume = [&](bool isBound) -> LogicalResult {
        variables(kLive)[source.flag] = boolean(isBound);
        KERN_TRY(result, callWithPlaces(callee, arguments, trial, calleeMode));
        variables(kLive)[kScratch] = result;
        return success();
      };
      return inScratch({}, [&](const Abstract &) {
        return branch(variables(kLive)[source.flag], [&] { return assume(true); }, [&] { return assume(false); });
      });
    }
    if (source.kind == Source::Unreachable && isChanged)
      return error() << quote(sourceName(callee.getName())) << " changes its parameter "
                     << quote(cast<StringAttr>(callee.getNames()[parameter.getArgNumber()]))
                     << ", but the change cannot reach where this argument comes from; assign it to a variable, and "
                     << "use that in the call";
    if (source.kind != Source::Found)
      continue;
    // A place would follow its variable to the new value, where the parameter must keep the old one.
    if (const Abstract &root = source.place.items().front(); root.is(Kind::Cell) && trial.assigns(root.slot)) {
      if (!trial.made.changesParts)
        continue;
      return error() << "this call both assigns a captured variable and takes it as "
                     << quote(cast<StringAttr>(callee.getNames()[parameter.getArgNumber()]))
                     << "; copy it to another variable, and pass that";
    }
    // An array in memory is changed through its view.
    ViewType view = source.place.items().front().viewType();
    argument = view && view.getRank() > 0 ? source.place.items().front() : source.place;
  }
  KERN_TRY(invocation, prepare(callee, std::move(passed), calleeMode));
  return invoke(invocation);
}

/// Only weak numbers convert, as a concrete function says exactly what it takes. Its signless integers count as signed.
Interpreter::Result Interpreter::callConcrete(FuncOp callee, Abstracts arguments, const Specializer::Mode &calleeMode) {
  auto as = [&](Value value, Type type) {
    return value.getType() == type ? value : BitcastOp::create(builder, loc, type, value);
  };
  SmallVector<Value> operands;
  for (auto [given, declared, name] : zip_equal(arguments, callee.getBlock().getArgumentTypes(), callee.getNames())) {
    const Abstract &argument = given.decayed();
    Type type = withSign(declared);
    if (argument.is(Kind::Number) && argument.type != type &&
        !(argument.weak && (isFloat(type) || (argument.isWeakInteger() && isInteger(type)))))
      return error() << quote(sourceName(callee.getName())) << " takes " << spell(type) << " for "
                     << quote(cast<StringAttr>(name)) << ", but is given " << argument.describe();
    KERN_TRY(value, valueAs(argument, type));
    operands.push_back(as(value, declared));
  }
  KERN_TRY(made, engine.specialize(callee, {}, calleeMode, loc));
  std::vector<Abstract> results;
  for (Value result :
       CallOp::create(builder, loc, callee.getResults(), made.function.getSymName(), operands).getResults())
    results.push_back(known(as(result, withSign(result.getType()))));
  if (results.size() > 1)
    return Abstract::ofItems(Kind::Tuple, std::move(results));
  return results.empty() ? Abstract::ofKind(Kind::None) : results.front();
}

} // namespace kern
