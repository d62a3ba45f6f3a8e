// The interpreter's dispatch on ops.
#include "Interpreter.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern {

static constexpr int64_t kMaxInterpretedOps = 2'000'000;

static bool isOfClass(const Abstract &value, TypeClass typeClass, MLIRContext *context) {
  using Kind = Abstract::Kind;
  Type type = value.is(Kind::Type) ? cast<TypeAttr>(value.constant).getValue() : value.decayed().runtimeType(context);
  type = type ? type : NoneType::get(context);
  switch (typeClass) {
  case TypeClass::Bool:
    return isBool(type);
  case TypeClass::Integer:
    return isInteger(type);
  case TypeClass::Signed:
    return type.isSignedInteger();
  case TypeClass::Unsigned:
    return type.isUnsignedInteger();
  case TypeClass::Float:
    return isFloat(type) || isa<WeakType>(type);
  case TypeClass::Number:
    return isNumber(type) || isa<WeakType>(type);
  case TypeClass::View:
    return isa<ViewType>(type);
  case TypeClass::Tuple:
    return isa<TupleType>(type) || value.is(Kind::Tuple) || (value.is(Kind::Class) && ClassOp(value.owner).getTuple());
  case TypeClass::Struct:
    return isa<StructType>(type);
  case TypeClass::Array:
    return isa<ArrayType>(type);
  case TypeClass::Weak:
    return value.decayed().weak;
  case TypeClass::Constant:
    return value.isConstant();
  case TypeClass::Record:
    return value.owner && !value.is(Kind::Class);
  case TypeClass::Function:
    return value.is(Kind::Function);
  case TypeClass::String:
    return value.decayed().is(Kind::String);
  case TypeClass::Type:
    return value.is(Kind::Type) || value.is(Kind::Class);
  }
  llvm_unreachable("every class is handled");
}

/// Whether `op` only hands its operands on, or asks what they are.
static bool acceptsUnusable(Operation &op) {
  return isa<MakeOp, RecordOp, ClosureOp, CallOp, ApplyOp, VarOp, AssignOp, ModifyOp, ReturnOp, ProvideOp, SameOp,
             IsaOp, RefuseOp, DispatchOp>(op);
}

static VarOp variableOf(Value value) { return value.getDefiningOp<VarOp>(); }

/// The op's verifier knows the rules, but not the calls that led here.
LogicalResult Interpreter::verifyEmitted(Operation *op) {
  std::string problem;
  {
    ScopedDiagnosticHandler handler(builder.getContext(), [&](Diagnostic &diagnostic) { problem = diagnostic.str(); });
    (void)op->getName().verifyInvariants(op);
  }
  if (!problem.empty())
    return error() << op->getName().getStringRef() << " " << StringRef(problem).split("' op ").second;
  return success();
}

Interpreter::Result Interpreter::foreign(Operation *op, ValueRange arguments, Value typeValue) {
  KERN_TRY(type, toType(values.lookup(typeValue)));
  SmallVector<Value> operands;
  if (!isScalar(type))
    return error() << "the result of " << op->getName().getStringRef() << " must be a number, but it is "
                   << spell(type);
  for (const Abstract &given : operandsOf(arguments)) {
    const Abstract &argument = given.decayed();
    if (!argument.is(Kind::Number))
      return error() << "expected a number, but this is " << argument.describe();
    KERN_TRY(value, valueAs(argument, argument.type));
    operands.push_back(value);
  }
  Operation *emitted = nullptr;
  if (auto assembly = dyn_cast<AsmOp>(op))
    emitted = AsmOp::create(builder, loc, type, assembly.getText(), assembly.getConstraints(), operands, nullptr);
  else
    emitted = ExternOp::create(builder, loc, type, cast<ExternOp>(op).getSymbol(), operands, nullptr);
  return failed(verifyEmitted(emitted)) ? Result(failure()) : known(emitted->getResult(0));
}

/// The value of an op that has one result, and no regions.
Interpreter::Result Interpreter::evaluate(Operation &op) {
  SmallVector<Abstract> operands = operandsOf(op.getOperands());
  Abstracts rest = Abstracts(operands).drop_front(operands.empty() ? 0 : 1);
  auto namedType = [&](auto conversion) -> FailureOr<Type> {
    return toType(conversion.getTypeNameAttr() ? Abstract::ofLiteral(conversion.getTypeNameAttr()) : operands[1]);
  };

  return TypeSwitch<Operation *, Result>(&op)
      .Case([&](NumericOpInterface numericOp) { return numeric(numericOp, operands); })
      .Case([&](LiteralOp literal) { return engine.literal(literal.getValue()); })
      .Case([&](CmpOp cmp) { return compare(cmp.getPredicate(), operands[0], operands[1]); })
      .Case([&](WhereOp) -> Result {
        KERN_TRY(condition, truth(operands[0]));
        return choose(condition, operands[1], operands[2]);
      })
      .Case<CastOp, BitcastOp, ReinterpretOp>([&](auto conversion) -> Result {
        KERN_TRY(type, namedType(conversion));
        if (isa<CastOp>(op))
          return isBool(type) ? truth(operands[0]) : convert(operands[0], type);
        return isa<BitcastOp>(op) ? bitcast(operands[0], type) : reinterpret(operands[0], type);
      })
      .Case<AsmOp, ExternOp>([&](auto code) { return foreign(code, code.getArguments(), code.getTypeValue()); })
      .Case([&](MakeOp) { return bundle(Kind::Tuple, operands); })
      .Case([&](GetOp getOp) { return get(operands[0], getOp.getKey()); })
      .Case([&](SetOp setOp) { return set(operands[1], setOp.getKey(), operands[0]); })
      .Case([&](LoadOp load) -> Result {
        // In `points[i].cells[k]`, the one item is read from memory, rather than chosen from all.
        SmallVector<Abstract> keys = spreadTuples(rest);
        if (isa_and_present<ArrayType>(operands[0].type) && operands[0].value &&
            (operands[0].value.getDefiningOp<WhereOp>() ||
             any_of(keys, [](const Abstract &key) { return !!key.value; }))) {
          KERN_TRY(source, sourceOf(load.getView(), /*inMemoryToo=*/true));
          ViewType view = source.kind == Source::Found ? source.place.items().front().viewType() : ViewType();
          if (view && view.getRank() == keys.size())
            return subscript(source.place.items().front(), keys);
        }
        return subscript(operands[0], rest);
      })
      .Case([&](UpdateOp) -> Result {
        KERN_TRY(updated, update(operands[0], rest.drop_back(), rest.back()));
        if (op.use_empty() && updated != operands[0])
          return error() << "this changes a copy of " << operands[0].describe()
                         << ", so the change would be lost; assign it to a variable, and change that";
        return updated;
      })
      .Case<ExtentOp, StrideOp>([&](auto query) -> Result {
        if (isa<ExtentOp>(op) && query.getAxis() == 0)
          return length(operands[0]);
        KERN_TRY(view, toView(operands[0]));
        if (query.getAxis() >= view.getRank())
          return error() << spell(view) << " has no axis " << query.getAxisAttr().getInt();
        return emit<decltype(query)>(operands[0], query.getAxis());
      })
      .Case([&](SubviewOp part) { return subview(operands[0], operands[1], part.getAxisAttr().getInt()); })
      .Case([&](SliceOp part) { return slice(part); })
      .Case([&](TransposeOp reorder) { return transpose(operands[0], reorder.getOrderAttr()); })
      .Case([&](ReshapeOp) { return reshape(operands[0], rest); })
      .Case([&](FieldOp part) { return field(operands[0], part.getFieldAttr()); })
      .Case([&](LocalOp) { return local(operands[0], operands[1]); })
      .Case([&](VarOp var) {
        declare(var);
        return Abstract();
      })
      .Case([&](ReadOp reading) {
        readAt[reading] = engine.interpretedOps;
        return read(variableOf(reading.getVariable()));
      })
      .Case([&](CaptureOp captured) { return capture(variableOf(captured.getVariable())); })
      .Case([&](ProvidedOp request) { return provided(request.getKeyAttr()); })
      .Case<RecordOp, OperatorOp, HasOp, ExtendsOp, SameOp>([&](auto) { return evaluateClassOp(op, operands); })
      .Case([&](UnusableOp unusable) { return Abstract::ofKind(Kind::Unusable, unusable.getMessageAttr()); })
      .Case([&](FromEndOp) {
        operands[0].fromEnd = operands[0].integer().value_or(0) < 0;
        return operands[0];
      })
      .Case([&](TypeofOp) { return typeOf(operands[0]); })
      .Case([&](RetypeOp) { return retype(operands); })
      .Case([&](IsaOp test) { return boolean(isOfClass(operands[0], test.getTypeClass(), op.getContext())); })
      .Case([&](SupportsOp query) { return boolean(engine.target.supports(query.getFeature())); })
      .Case([&](ClosureOp closure) { return bundle(Kind::Function, operands, closure.getCalleeAttr().getAttr()); })
      .Case([&](CallOp callOp) {
        return apply(Abstract::ofKind(Kind::Function, callOp.getCalleeAttr().getAttr()), operands);
      })
      .Case([&](ApplyOp applyOp) { return runApply(applyOp, operands); })
      .Case([&](RangeOp) -> Result {
        std::vector<Abstract> bounds = {index(0), index(0), index(1)};
        for (auto [bound, operand] : zip(drop_begin(bounds, operands.size() == 1 ? 1 : 0), operands)) {
          KERN_TRY(converted, toIndex(operand, "the bound of a range"));
          bound = converted;
        }
        if (bounds[2].integer() == 0)
          return error() << "the step of a range cannot be 0";
        require(emit<CmpOp>(Predicate::Ne, bounds[2], index(0)), "the step of a range cannot be 0");
        return Abstract::ofItems(Kind::Range, std::move(bounds));
      })
      .Case([&](UnsupportedOp unsupported) -> Result { return error() << unsupported.getMessage(); })
      .Case([&](AtomicOp access) { return atomic(access); })
      .Case<FenceOp, WindowOp, LoadVectorOp, StoreVectorOp, PrefetchOp>([&](auto) { return transfer(op, operands); })
      .Default([&](Operation *) -> Result {
        if (op.hasTrait<NeedsGroups>())
          return inGroup(op, operands);
        if (op.hasTrait<OnHost>())
          return onHost(op, operands);
        return error() << op.getName() << " cannot stand in a generic function";
      });
}

LogicalResult Interpreter::execute(Operation &op) {
  loc = op.getLoc();
  if (++engine.interpretedOps > kMaxInterpretedOps)
    return error() << "the kernel takes more than " << kMaxInterpretedOps
                   << " steps to specialize; unroll less, or nest fewer loops";
  for (Value used : op.getOperands())
    if (auto found = values.find(used);
        found != values.end() && found->second.is(Kind::Unusable) && !acceptsUnusable(op))
      return error() << cast<StringAttr>(found->second.constant).getValue();

  return TypeSwitch<Operation *, LogicalResult>(&op)
      .Case([&](AssignOp assignment) { return assign(variableOf(assignment.getVariable()), assignment.getValue()); })
      .Case([&](ModifyOp change) {
        return modify(variableOf(change.getVariable()), operandsOf(change.getPath()), operand(change.getValue()));
      })
      .Case([&](ProvideOp offer) { return provide(offer.getKeyAttr(), values.lookup(offer.getValue())); })
      .Case([&](StoreOp storeOp) {
        return store(values.lookup(storeOp.getView()), operandsOf(storeOp.getIndices()),
                     values.lookup(storeOp.getValue()), storeOp.getStreaming());
      })
      .Case([&](UnpackOp items) { return unpack(items); })
      .Case([&](PrintOp line) { return runPrint(line); })
      .Case([&](AssertOp check) { return runAssert(check); })
      .Case([&](RefuseOp refusal) { return runRefuse(refusal); })
      .Case([&](IfOp ifOp) -> LogicalResult {
        KERN_TRY(condition, truth(operand(ifOp.getCondition())));
        return branch(
            condition, [&] { return runRegion(ifOp.getThenRegion()); },
            [&] { return runRegion(ifOp.getElseRegion()); });
      })
      .Case([&](WhileOp loop) { return runWhile(loop); })
      .Case([&](ForOp loop) { return runFor(loop); })
      .Case([&](ConditionOp test) -> LogicalResult {
        KERN_TRY(condition, truth(operand(test.getCondition())));
        return branch(condition, [] { return success(); }, [&] { return leaveLoop(); });
      })
      .Case([&](BreakOp) { return leaveLoop(); })
      .Case([&](ContinueOp) { return leaveIteration(); })
      .Case([&](ReturnOp exit) {
        SmallVector<Abstract> results = operandsOf(exit.getValues());
        if (results.size() > 1)
          results = {Abstract::ofItems(Kind::Tuple, {results.begin(), results.end()})};
        return leaveFunction(outputsWith(results.empty() ? Abstract::ofKind(Kind::None) : results.front()));
      })
      .Case([&](RaiseOp raise) { return runRaise(raise); })
      .Default([&](Operation *) -> LogicalResult {
        KERN_TRY(value, evaluate(op));
        if (op.getNumResults() > 0)
          define(op.getResult(0), std::move(value));
        return success();
      });
}

} // namespace kern
