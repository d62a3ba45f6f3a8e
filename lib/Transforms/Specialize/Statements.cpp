// The interpreter's dispatch on ops.
#include "Interpreter.h"

#include "kern/ABI/Launch.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace kern {

static constexpr int64_t kMaxInterpretedOps = 2'000'000;

static bool isOfClass(Type type, TypeClass typeClass) {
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
    return isa<TupleType>(type);
  case TypeClass::Struct:
    return isa<StructType>(type);
  case TypeClass::Array:
    return isa<ArrayType>(type);
  }
  llvm_unreachable("every class is handled");
}

/// The number of nodes, or more than kMaxLeaves. Shared items can make a tree far larger than the code that built it.
static int64_t countNodes(ArrayRef<Abstract> items, int64_t count = 0) {
  for (const Abstract &item : items)
    if (count <= kMaxLeaves)
      count = countNodes(item.items(), count + 1);
  return count;
}

/// What a variable holds once it is assigned `value`.
static Abstract asStored(const Abstract &value) {
  if (value.isWeakInteger() && fitsIn(value.constant, value.type))
    return Abstract::ofConstant(castConstant(cast<TypedAttr>(value.constant), value.type));
  if (!value.is(Abstract::Kind::Tuple))
    return value;
  std::vector<Abstract> items;
  for (const Abstract &item : value.items())
    items.push_back(asStored(item));
  return Abstract::ofItems(value.kind, std::move(items));
}

LogicalResult Interpreter::format(const Abstract &abstract, bool nested, std::string &message,
                                  SmallVectorImpl<Abstract> &numbers) {
  if (abstract.isWeakInteger()) {
    message += toString(cast<IntegerAttr>(abstract.constant).getValue(), 10, /*Signed=*/true);
  } else if (abstract.is(Kind::Number)) {
    message += "{}";
    numbers.push_back(abstract);
  } else if (abstract.is(Kind::String)) {
    std::string text = escapeMessage(cast<StringAttr>(abstract.constant));
    message += nested ? "'" + text + "'" : text;
  } else if (abstract.is(Kind::Type)) {
    message += escapeMessage(llvm::formatv("{0}", abstract.constant).str());
  } else if (abstract.is(Kind::None)) {
    message += "None";
  } else if (abstract.is(Kind::Tuple) || (abstract.type && isAggregate(abstract.type))) {
    auto record = dyn_cast_if_present<StructType>(abstract.type);
    size_t count = abstract.type ? itemTypes(abstract.type).size() : abstract.items().size();
    message += (record ? escapeMessage(record.getName()) : "") + "(";
    for (unsigned position = 0; position < count; ++position) {
      message += position == 0 ? "" : ", ";
      if (record)
        message += escapeMessage(record.getFieldNames()[position]) + "=";
      if (failed(format(abstract.type ? emit<GetOp>(abstract, position) : abstract.items()[position], true, message,
                        numbers)))
        return failure();
    }
    message += count == 1 && !record ? ",)" : ")";
  } else {
    return error() << "cannot show " << abstract.describe();
  }
  return success();
}

/// Emits an assert or a print, with compile-time values written into its text.
LogicalResult Interpreter::report(Operation *op, StringRef text, ValueRange operands) {
  SmallVector<std::string> pieces = splitMessage(text).value_or(SmallVector<std::string>(1));
  std::string message = escapeMessage(pieces.front());
  SmallVector<Abstract> numbers;
  for (auto [value, piece] : zip_equal(operandsOf(operands), drop_begin(pieces))) {
    if (failed(format(value, /*nested=*/false, message, numbers)))
      return failure();
    message += escapeMessage(piece);
  }
  auto assertion = dyn_cast<AssertOp>(op);
  if (!assertion) {
    PrintOp::create(builder, loc, message, map_to_vector(numbers, [&](const Abstract &n) { return materialize(n); }));
    return success();
  }
  if (numbers.size() > kMaxErrorValues)
    return error() << "the message of an assert can quote " << kMaxErrorValues << " numbers at most";
  KERN_TRY(holds, truth(values.lookup(assertion.getCondition())));
  require(holds, message, numbers, assertion.getBounds());
  return success();
}

Interpreter::Result Interpreter::foreign(Operation *op, ValueRange arguments, Value typeValue) {
  KERN_TRY(type, toType(values.lookup(typeValue)));
  SmallVector<Value> operands;
  for (const Abstract &argument : operandsOf(arguments)) {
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
  if (failed(emitted->getName().verifyInvariants(emitted)))
    return failure();
  return known(emitted->getResult(0));
}

/// The value of an op that has one result, and no regions.
Interpreter::Result Interpreter::evaluate(Operation &op) {
  SmallVector<Abstract> operands = operandsOf(op.getOperands());
  Abstracts rest = Abstracts(operands).drop_front(operands.empty() ? 0 : 1);
  auto typeOf = [&](const Abstract &value) {
    Type type = value.runtimeType(op.getContext());
    return type ? type : builder.getNoneType();
  };
  auto namedType = [&](auto conversion) -> FailureOr<Type> {
    return toType(conversion.getTypeNameAttr() ? Abstract::ofLiteral(conversion.getTypeNameAttr()) : operands[1]);
  };
  auto bundle = [&](Kind kind, Attribute constant) -> Result {
    if (countNodes(operands) > kMaxLeaves)
      return error() << "a value holds at most " << kMaxLeaves << " others";
    return Abstract::ofItems(kind, {operands.begin(), operands.end()}, constant);
  };

  return TypeSwitch<Operation *, Result>(&op)
      .Case([&](NumericOpInterface numericOp) { return numeric(numericOp, operands); })
      .Case([&](LiteralOp literal) { return Abstract::ofLiteral(literal.getValue()); })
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
      .Case([&](MakeOp) { return bundle(Kind::Tuple, nullptr); })
      .Case([&](GetOp getOp) { return get(operands[0], getOp.getKey()); })
      .Case([&](SetOp setOp) { return set(operands[1], setOp.getKey(), operands[0]); })
      .Case([&](LoadOp) { return subscript(operands[0], rest); })
      .Case([&](UpdateOp) { return update(operands[0], rest.drop_back(), rest.back()); })
      .Case<ExtentOp, StrideOp>([&](auto query) -> Result {
        if (isa<ExtentOp>(op) && query.getAxis() == 0)
          return length(operands[0]);
        KERN_TRY(view, toView(operands[0]));
        if (query.getAxis() >= view.getRank())
          return error() << view << " has no axis " << query.getAxisAttr().getInt();
        return emit<decltype(query)>(operands[0], query.getAxis());
      })
      .Case([&](SubviewOp part) { return subview(operands[0], operands[1], part.getAxisAttr().getInt()); })
      .Case([&](SliceOp part) { return slice(part); })
      .Case([&](TransposeOp reorder) { return transpose(operands[0], reorder.getOrderAttr()); })
      .Case([&](ReshapeOp) { return reshape(operands[0], rest); })
      .Case([&](FieldOp part) { return field(operands[0], part.getFieldAttr()); })
      .Case([&](LocalOp) { return local(operands[0], operands[1]); })
      .Case([&](VarOp var) {
        variable(var) = operands.empty() ? Abstract::ofKind(Kind::Unassigned) : operands[0];
        return Abstract();
      })
      .Case([&](ReadOp read) -> Result {
        const Abstract &value = variable(read.getVariable());
        if (value.is(Kind::Conflict))
          return error() << "'" << read.getVariable().getDefiningOp<VarOp>().getLabel() << "' " << whyConflict(value);
        if (value.pending) {
          ++pendingReads;
          lastPendingRead = slots.lookup(read.getVariable());
          (void)endPath();
          return Abstract();
        }
        if (value.is(Kind::Unassigned))
          return Abstract::ofConstant(builder.getZeroAttr(builder.getIntegerType(kWeakBits)));
        return value;
      })
      .Case([&](FromEndOp) {
        operands[0].fromEnd = operands[0].integer().value_or(0) < 0;
        return operands[0];
      })
      .Case([&](TypeofOp) { return Abstract::ofKind(Kind::Type, TypeAttr::get(typeOf(operands[0]))); })
      .Case([&](IsaOp test) {
        if (operands[0].is(Kind::Tuple))
          return boolean(test.getTypeClass() == TypeClass::Tuple);
        return boolean(isOfClass(operands[0].is(Kind::Type) ? cast<TypeAttr>(operands[0].constant).getValue()
                                                            : typeOf(operands[0]),
                                 test.getTypeClass()));
      })
      .Case([&](SupportsOp query) { return boolean(engine.target.supports(query.getFeature())); })
      .Case([&](ClosureOp closure) { return bundle(Kind::Function, closure.getCalleeAttr().getAttr()); })
      .Case([&](CallOp callOp) {
        return apply(Abstract::ofKind(Kind::Function, callOp.getCalleeAttr().getAttr()), operands);
      })
      .Case([&](ApplyOp applyOp) {
        ArrayAttr keywords = applyOp.getKeywordsAttr();
        return apply(operands[0], rest, keywords ? keywords.getValue() : ArrayRef<Attribute>());
      })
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
        return error() << op.getName() << " cannot stand in a generic function";
      });
}

LogicalResult Interpreter::execute(Operation &op) {
  loc = op.getLoc();
  if (++engine.interpretedOps > kMaxInterpretedOps)
    return error() << "the kernel takes more than " << kMaxInterpretedOps << " steps to specialize; unroll less";

  return TypeSwitch<Operation *, LogicalResult>(&op)
      .Case([&](AssignOp assign) {
        Abstract value = values.lookup(assign.getValue());
        variable(assign.getVariable()) =
            assign.getVariable().getDefiningOp<VarOp>().getTemporary() ? value : asStored(value);
        return success();
      })
      .Case([&](StoreOp storeOp) {
        return store(values.lookup(storeOp.getView()), operandsOf(storeOp.getIndices()),
                     values.lookup(storeOp.getValue()));
      })
      .Case([&](UnpackOp unpack) -> LogicalResult {
        KERN_TRY(items, itemsOf(values.lookup(unpack.getAggregate())));
        if (items.size() != unpack.getNumResults())
          return error() << "cannot unpack " << items.size() << " values into " << unpack.getNumResults();
        for (auto [result, item] : zip_equal(unpack.getResults(), items))
          values[result] = item;
        return success();
      })
      .Case<AssertOp, PrintOp>([&](auto line) { return report(line, line.getMessage(), line.getValues()); })
      .Case([&](IfOp ifOp) -> LogicalResult {
        KERN_TRY(condition, truth(values.lookup(ifOp.getCondition())));
        return branch(
            condition, [&] { return runRegion(ifOp.getThenRegion()); },
            [&] { return runRegion(ifOp.getElseRegion()); });
      })
      .Case([&](WhileOp loop) { return runWhile(loop); })
      .Case([&](ForOp loop) { return runFor(loop); })
      .Case([&](ConditionOp test) -> LogicalResult {
        KERN_TRY(condition, truth(values.lookup(test.getCondition())));
        return branch(condition, [] { return success(); }, [&] { return leaveLoop(); });
      })
      .Case([&](BreakOp) { return leaveLoop(); })
      .Case([&](ContinueOp) { return leaveIteration(); })
      .Case([&](ReturnOp exit) {
        SmallVector<Abstract> results = operandsOf(exit.getValues());
        if (results.size() > 1)
          return leaveFunction(Abstract::ofItems(Kind::Tuple, {results.begin(), results.end()}));
        return leaveFunction(results.empty() ? Abstract::ofKind(Kind::None) : results.front());
      })
      .Case([&](RaiseOp raise) {
        lastRaise = raise;
        require(boolean(false), escapeMessage(raise.getMessage()));
        return endPath();
      })
      .Default([&](Operation *) -> LogicalResult {
        KERN_TRY(value, evaluate(op));
        if (op.getNumResults() > 0)
          values[op.getResult(0)] = std::move(value);
        return success();
      });
}

} // namespace kern
