#include "Specializer.h"

#include "Interpreter.h"

using namespace mlir;

namespace kern {

static constexpr size_t kMaxCallDepth = 1000;
static constexpr int64_t kMaxSpecializations = 100'000;

//===----------------------------------------------------------------------===//
// Rules
//===----------------------------------------------------------------------===//

/// How well a rule fits, as its number of filters and its architecture's level. None if it does not apply.
static std::optional<std::pair<size_t, unsigned>> fit(RemapOp rule, TypeRange types, const TargetDescription &target,
                                                      bool fast) {
  size_t filters = 0;
  unsigned level = 0;
  if (ArrayAttr wanted = rule.getTypesAttr()) {
    if (!equal(wanted.getAsValueRange<TypeAttr>(), types.take_front(wanted.size())))
      return std::nullopt;
    filters += wanted.size();
  }
  if (StringAttr device = rule.getDeviceAttr()) {
    if (device != target.kind)
      return std::nullopt;
    ++filters;
  }
  if (StringAttr since = rule.getSinceAttr()) {
    std::optional<TargetDescription> oldest = findTarget(since.getValue());
    if (!oldest || oldest->kind != target.kind || oldest->level > target.level)
      return std::nullopt;
    ++filters;
    level = oldest->level;
  }
  if (ArrayAttr needs = rule.getNeedsAttr()) {
    for (StringRef feature : needs.getAsValueRange<StringAttr>())
      if (!(feature == "fast_math" ? fast : target.supports(feature)))
        return std::nullopt;
    filters += needs.size();
  }
  return std::pair(filters, level);
}

RemapOp chooseRule(ArrayRef<RemapOp> rules, TypeRange types, const TargetDescription &target, bool fast) {
  RemapOp best;
  std::pair<size_t, unsigned> bestFit;
  for (RemapOp rule : rules) {
    if (auto ruleFit = fit(rule, types, target, fast); ruleFit && *ruleFit >= bestFit) {
      best = rule;
      bestFit = *ruleFit;
    }
  }
  return best;
}

void Specializer::addRule(RemapOp rule) { rules[rule.getSubject()].push_back(rule); }

RemapOp Specializer::findRule(Attribute subject, ArrayRef<Abstract> arguments, Mode &mode) {
  auto found = rules.find(subject);
  if (found == rules.end())
    return {};
  SmallVector<Type> types;
  for (const Abstract &argument : arguments) {
    Type type = argument.runtimeType(module.getContext());
    types.push_back(type ? type : NoneType::get(module.getContext()));
  }
  auto open = filter_to_vector(found->second, [&](RemapOp rule) { return !is_contained(mode.suspended, rule); });
  RemapOp rule = chooseRule(open, types, target, mode.fast);
  if (rule)
    mode.suspended.push_back(rule);
  return rule;
}

//===----------------------------------------------------------------------===//
// Specializations
//===----------------------------------------------------------------------===//

Specializer::Specializer(ModuleOp module, TargetDescription target, Lookup lookup, bool isLibrary)
    : target(std::move(target)), lookup(std::move(lookup)), isLibrary(isLibrary), module(module), symbols(module) {}

ClassOp Specializer::classOf(Type type) const {
  auto structure = dyn_cast_if_present<StructType>(type);
  return structure ? lookupClass(structure.getName()) : nullptr;
}

Abstract Specializer::literal(Attribute value) const {
  auto symbol = dyn_cast<FlatSymbolRefAttr>(value);
  if (ClassOp owner = symbol ? lookupClass(symbol.getValue()) : nullptr)
    return {.kind = Abstract::Kind::Class, .owner = owner};
  return Abstract::ofLiteral(value);
}

void Specializer::insert(FuncOp function, StringRef name) {
  std::string unique = sourceName(name).str();
  for (unsigned &count = nameCounts[unique]; symbols.lookup(unique);)
    unique = (sourceName(name) + "$" + Twine(++count)).str();
  function.setSymName(unique);
  symbols.insert(function);
  newFunctions.push_back(function);
}

FuncOp Specializer::makeFunction(Region &body, StringRef name, Location loc) {
  OpBuilder apart(module.getContext());
  auto names = map_to_vector(llvm::seq(body.getNumArguments()),
                             [&](unsigned n) -> Attribute { return apart.getStringAttr("x" + Twine(n)); });
  auto made =
      FuncOp::create(apart, loc, name, apart.getArrayAttr(names),
                     apart.getTypeArrayAttr(body.front().back().getOperandTypes()), nullptr, false, nullptr, nullptr);
  made.getBodyRegion().takeBody(body);
  insert(made, name);
  return made;
}

std::optional<Combiner> Specializer::recognize(Block &block, Value result, Value x, Value y) {
  Operation *op = result.getDefiningOp();
  auto isIdle = [&](Operation &other) {
    return &other == op || isa<ReturnOp, YieldOp>(other) || isMemoryEffectFree(&other);
  };
  if (!op || !all_of(block, isIdle) || op->getNumResults() != 1 ||
      !(equal(op->getOperands(), ValueRange{x, y}) || equal(op->getOperands(), ValueRange{y, x})))
    return std::nullopt;
  if (auto call = dyn_cast<CallOp>(op)) {
    Block &body = findMade(call.getCallee()).getBlock();
    return recognize(body, body.back().getOperand(0), body.getArgument(0), body.getArgument(1));
  }
  return isa<NumericOpInterface>(op) ? symbolizeCombiner(op->getName().stripDialect()) : std::nullopt;
}

void nameHoles(StringAttr name, const Abstract &shape, SmallVectorImpl<Attribute> &names) {
  SmallVector<Type> holes;
  appendHoleTypes(shape, holes);
  for (size_t hole = 0; hole < holes.size(); ++hole)
    names.push_back(holes.size() == 1 ? name : StringAttr::get(name.getContext(), name.getValue() + "_" + Twine(hole)));
}

FailureOr<Specializer::Specialization> Specializer::build(const Key &key) {
  auto source = cast<FuncOp>(key.source);
  if (!source.isGeneric()) {
    OwningOpRef<FuncOp> copy = source.clone();
    if (failed(adopt(*copy, key.mode)))
      return failure();
    return Specialization{copy.release(), {}};
  }

  OpBuilder builder(module.getContext());
  OwningOpRef<FuncOp> function = FuncOp::create(builder, source.getLoc(), source.getSymName(), source.getNames(),
                                                nullptr, nullptr, source.getOutline(), nullptr, nullptr);
  Block *body = builder.createBlock(&function->getBodyRegion());
  SmallVector<Attribute> names;
  std::vector<Abstract> arguments;
  size_t count = source.getNames().size();
  for (auto [position, shape] : enumerate(key.arguments)) {
    arguments.push_back(addParameters(*body, shape, source.getLoc()));
    nameHoles(position < count ? cast<StringAttr>(source.getNames()[position])
                               : builder.getStringAttr("shared" + Twine(position - count)),
              shape, names);
  }
  Interpreter interpreter(*this, key.mode, builder, source.getLoc(), body);
  KERN_TRY(outputs, interpreter.run(source, arguments));

  Specialization specialization = interpreter.findings();
  for (StringAttr hidden : specialization.hidden)
    nameHoles(hidden, provided[hidden], names);
  specialization.result = withHoles(outputs);
  SmallVector<Value> returned;
  if (failed(interpreter.appendValues(specialization.result, outputs, returned)))
    return failure();
  ReturnOp::create(builder, source.getLoc(), returned);
  function->setNamesAttr(builder.getArrayAttr(names));
  function->setResultTypesAttr(builder.getTypeArrayAttr(ValueRange(returned).getTypes()));
  specialization.function = function.release();
  return specialization;
}

FailureOr<Specializer::Specialization> Specializer::specialize(FuncOp source, std::vector<Abstract> arguments,
                                                               const Mode &mode, Location call) {
  auto [entry, isNew] = made.try_emplace(Key{source, std::move(arguments), mode});
  auto &[key, specialization] = *entry;
  if (!isNew && !specialization.function)
    return error(call) << quote(sourceName(source.getName()))
                       << " calls itself at run time; kernels have no stack, so write a "
                       << "loop, or make the recursion end on compile-time values";
  namesF64 |= specialization.namesF64;
  if (!isNew)
    return specialization;
  if (stack.size() > kMaxCallDepth + (!stack.empty() && stack.front().isScaffolding() ? 1 : 0))
    return error(call) << "calls of " << quote(sourceName(source.getName())) << " are nested more than "
                       << kMaxCallDepth << " deep; write a loop instead";
  if (++specializations > kMaxSpecializations)
    return error(call) << "the kernel needs more than " << kMaxSpecializations << " specializations of functions; pass "
                       << quote(sourceName(source.getName())) << " typed values, such as i64(k), in place of constants";

  stack.push_back({source, key.arguments, call});
  bool namedBefore = std::exchange(namesF64, !source.isGeneric());
  KERN_TRY(built, build(key));
  built.namesF64 = std::exchange(namesF64, namesF64 || namedBefore);
  stack.pop_back();
  insert(built.function, source.getName());
  return specialization = built;
}

//===----------------------------------------------------------------------===//
// Code that is concrete already
//===----------------------------------------------------------------------===//

LogicalResult Specializer::replaceWithCall(Operation *op, StringAttr callee, const Mode &mode) {
  Interpreter interpreter(*this, mode, OpBuilder(op), op->getLoc());
  auto arguments = map_to_vector(op->getOperands(), [&](Value operand) { return interpreter.known(operand); });
  KERN_TRY(result, interpreter.apply(Abstract::ofKind(Abstract::Kind::Function, callee), arguments));
  ArrayRef<Abstract> results = op->getNumResults() == 1 ? ArrayRef(result) : result.items();
  if (results.size() != op->getNumResults())
    return error(op->getLoc()) << "'" << callee.getValue() << "' gives " << result.describe() << ", but "
                               << op->getNumResults() << " results are needed";
  for (auto [old, replacement] : zip_equal(op->getResults(), results)) {
    KERN_TRY(value, interpreter.valueAs(replacement, old.getType()));
    old.replaceAllUsesWith(value);
  }
  op->erase();
  return success();
}

LogicalResult Specializer::adopt(RoutineOpInterface routine, const Mode &mode) {
  SmallVector<Operation *> ops;
  routine->walk([&](Operation *op) {
    if (isa<NumericOpInterface>(op) || calleeOf(op))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    if (op->hasTrait<NeedsGroups>()) {
      FuncOp combiner = lookup(calleeOf(op));
      if (!combiner)
        return error(op->getLoc()) << "there is no function " << calleeOf(op);
      KERN_TRY(copy, specialize(combiner, {}, mode, op->getLoc()));
      op->setAttr("callee", FlatSymbolRefAttr::get(copy.function));
      continue;
    }
    auto call = dyn_cast<CallOp>(op);
    auto arguments = map_to_vector(op->getOperandTypes(), Abstract::ofType);
    Mode inner = mode;
    if (RemapOp rule =
            findRule(call ? Attribute(call.getCalleeAttr()) : op->getName().getIdentifier(), arguments, inner)) {
      if (failed(replaceWithCall(op, rule.getReplacementAttr().getAttr(), inner)))
        return failure();
    } else if (call) {
      FuncOp callee = lookup(call.getCalleeAttr().getAttr());
      if (!callee)
        return error(op->getLoc()) << "there is no function " << call.getCalleeAttr();
      KERN_TRY(copy, specialize(callee, {}, mode, op->getLoc()));
      call.setCallee(copy.function.getSymName());
    } else if (mode.fast && isFloat(op->getOperand(0).getType())) {
      cast<NumericOpInterface>(op).setFast(true);
    }
  }
  return success();
}

} // namespace kern
