// The ops that refer to functions and kernels, and those that carry a message.
#include "kern/ABI/Launch.h"
#include "kern/ABI/Target.h"
#include "kern/Dialect/Ops.h"

#include "Syntax.h"

using namespace mlir;
using namespace kern;

//===----------------------------------------------------------------------===//
// Calls and launches
//===----------------------------------------------------------------------===//

// Without types, a call has as many results as are named before it: one, or none.
ParseResult CallOp::parse(OpAsmParser &parser, OperationState &state) {
  FlatSymbolRefAttr callee;
  SmallVector<OpAsmParser::UnresolvedOperand> arguments;
  if (parser.parseAttribute(callee) || parser.parseOperandList(arguments, AsmParser::Delimiter::Paren) ||
      parser.parseOptionalAttrDict(state.attributes))
    return failure();
  state.getOrAddProperties<Properties>().setCallee(callee);
  Type generic = AutoType::get(parser.getContext());
  FunctionType type = parser.getBuilder().getFunctionType(SmallVector<Type>(arguments.size(), generic),
                                                          SmallVector<Type>(parser.getNumResults() ? 1 : 0, generic));
  if (succeeded(parser.parseOptionalColon()) && parser.parseType(type))
    return failure();
  state.addTypes(type.getResults());
  return parser.resolveOperands(arguments, type.getInputs(), parser.getNameLoc(), state.operands);
}

void CallOp::print(OpAsmPrinter &printer) {
  printer << ' ' << getCalleeAttr() << '(' << getArguments() << ')';
  printer.printOptionalAttrDict((*this)->getAttrs(), {getCalleeAttrName()});
  if (!all_of(getOperandTypes(), isAuto) || !all_of(getResultTypes(), isAuto)) {
    printer << " : ";
    printer.printFunctionalType(*this);
  }
}

static FuncOp findFunction(Operation *user, FlatSymbolRefAttr name, SymbolTableCollection &symbols) {
  auto function = symbols.lookupNearestSymbolFrom<FuncOp>(user, name);
  if (!function)
    user->emitError() << "there is no kern.func " << name;
  return function;
}

LogicalResult CallOp::verifySymbolUses(SymbolTableCollection &symbols) {
  FuncOp function = findFunction(*this, getCalleeAttr(), symbols);
  auto caller = (*this)->getParentOfType<RoutineOpInterface>();
  if (!function || !caller)
    return success(function != nullptr);
  if (caller.isGeneric())
    return getNumResults() <= 1 ? success()
                                : LogicalResult(emitOpError("has one result at most in a generic function"));
  if (function.isGeneric())
    return emitError() << "a concrete function cannot call the generic function " << getCalleeAttr();
  auto expected = FunctionType::get(getContext(), function.getBlock().getArgumentTypes(), function.getResults());
  auto found = FunctionType::get(getContext(), getOperandTypes(), getResultTypes());
  if (expected == found)
    return success();
  InFlightDiagnostic error = emitError() << getCalleeAttr() << " is " << expected << ", but is called as " << found;
  error.attachNote(function.getLoc()) << "declared here";
  return error;
}

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Operation *callee = symbols.lookupNearestSymbolFrom(*this, getKernelAttr());
  // In the low-level form the kernels have moved into a gpu.module.
  if (!callee && SymbolTable::getNearestSymbolTable(*this)->hasAttr("gpu.container_module"))
    return success();
  size_t rank = 0;
  SmallVector<Type> parameters;
  if (auto kernel = dyn_cast_if_present<KernelOp>(callee); kernel && !kernel.isGeneric()) {
    rank = kernel.getRank();
    append_range(parameters, ValueRange(kernel.getParameters()).getTypes());
  } else if (auto instance = dyn_cast_if_present<InstanceOp>(callee); instance && instance.getRank() > 0) {
    rank = instance.getRank();
    for (Attribute argument : instance.getArguments())
      if (auto type = dyn_cast<TypeAttr>(argument))
        parameters.push_back(isa<WeakType>(type.getValue()) ? Float64Type::get(getContext()) : type.getValue());
  } else {
    return emitError() << getKernelAttr() << " is not a concrete kernel or an instance";
  }
  if (rank != getExtents().size())
    return emitError() << getKernelAttr() << " has " << rank << " axes, but is launched with " << getExtents().size();
  if (!equal(parameters, getArguments().getTypes()))
    return emitError() << getKernelAttr() << " takes (" << parameters << "), but is launched with ("
                       << getArguments().getTypes() << ")";
  return success();
}

//===----------------------------------------------------------------------===//
// Instances and rules
//===----------------------------------------------------------------------===//

LogicalResult InstanceOp::verify() {
  for (Attribute argument : getArguments()) {
    auto type = dyn_cast<TypeAttr>(argument);
    auto constant = dyn_cast<ConstAttr>(argument);
    if (!(type && isLiteral(type)) && !(constant && isLiteral(constant.getValue())))
      return emitError() << "a kernel cannot take " << argument << "; integers are si8 to si64 or ui8 to ui64";
  }
  return failure(failed(kern::detail::verifyGroupShape(*this, getGroupShapeAttr())) ||
                 failed(kern::detail::verifyOptions(*this)));
}

static LogicalResult verifyArgumentCount(InstanceOp instance, StringRef name, ArrayRef<Attribute> parameters) {
  if (parameters.size() != instance.getArguments().size())
    return instance.emitError() << "'" << name << "' takes " << parameters.size() << " arguments (" << parameters
                                << "), but " << instance.getArguments().size() << " are given";
  return success();
}

LogicalResult InstanceOp::verifySymbolUses(SymbolTableCollection &symbols) {
  Operation *routine = symbols.lookupNearestSymbolFrom((*this)->getParentOp(), getKernelAttr());
  if (getRank() == 0) {
    auto program = dyn_cast_if_present<ProgramOp>(routine);
    if (!program || !program.isGeneric() || getGroupShapeAttr())
      return emitError() << "with empty brackets, " << getKernelAttr()
                         << " must be a generic kern.program, and takes no group shape";
    return verifyArgumentCount(*this, sourceName(program.getName()), program.getNames().getValue());
  }
  auto kernel = dyn_cast_if_present<KernelOp>(routine);
  if (!kernel || !kernel.isGeneric())
    return emitError() << "there is no generic kern.kernel " << getKernelAttr();
  StringRef name = sourceName(kernel.getName());
  if (kernel.hasGroups() && (!getGroupShapeAttr() || getGroupShapeAttr().asArrayRef().size() != getRank()))
    return emitError() << "'" << name << "' has explicit groups, so it needs a group shape with " << getRank()
                       << " axes";
  if (!kernel.hasGroups() && getGroupShapeAttr())
    return emitError() << "'" << name << "' has no explicit groups, so it takes no group shape";
  if (kernel.getIndexCount() > 1 && kernel.getIndexCount() != getRank())
    return emitError() << "the index space of '" << name << "' has " << kernel.getIndexCount() << " axes, not "
                       << getRank();
  return verifyArgumentCount(*this, name, kernel.getNames().getValue().drop_front(kernel.getIndexCount()));
}

LogicalResult RemapOp::verify() {
  if (auto name = dyn_cast<StringAttr>(getSubject())) {
    std::optional<RegisteredOperationName> op = RegisteredOperationName::lookup(name, getContext());
    if (!op || !op->hasInterface<NumericOpInterface>())
      return emitOpError() << "replaces a function or a numeric op, but " << name << " is neither";
  }
  if (getDevice() && !is_contained({"cpu", "cuda", "opencl", "vulkan", "debug"}, *getDevice()))
    return emitError() << "unknown kind of target " << getDeviceAttr() << "; expected cpu, cuda, opencl or vulkan";
  if (getSinceAttr() && !findTarget(getSinceAttr().getValue()))
    return emitError() << "unknown architecture " << getSinceAttr() << "; the targets are "
                       << StringRef(knownTargets());
  return success();
}

LogicalResult RemapOp::verifySymbolUses(SymbolTableCollection &symbols) {
  auto subject = dyn_cast<FlatSymbolRefAttr>(getSubject());
  return success((!subject || findFunction(*this, subject, symbols)) &&
                 findFunction(*this, getReplacementAttr(), symbols));
}

//===----------------------------------------------------------------------===//
// Messages
//===----------------------------------------------------------------------===//

std::optional<SmallVector<std::string>> kern::splitMessage(StringRef message) {
  SmallVector<std::string> pieces(1);
  while (!message.empty()) {
    char next = message.front();
    if (message.consume_front("{}")) {
      pieces.emplace_back();
      continue;
    }
    if (next != '{' && next != '}')
      message = message.drop_front();
    else if (!message.consume_front(std::string(2, next)))
      return std::nullopt;
    pieces.back() += next;
  }
  return pieces;
}

std::string kern::escapeMessage(StringRef text) {
  std::string message;
  for (char c : text)
    message.append(c == '{' || c == '}' ? 2 : 1, c);
  return message;
}

LogicalResult kern::verifyMessage(Operation *op, StringRef message, ValueRange values) {
  auto pieces = splitMessage(message);
  if (!pieces)
    return op->emitOpError("has a stray brace in its text; write '{{' or '}}' for one");
  if (pieces->size() != values.size() + 1)
    return op->emitOpError() << "has " << pieces->size() - 1 << " '{}' in its text, but " << values.size() << " values";
  for (Type type : values.getTypes())
    if (!isAuto(type) && !isScalar(type))
      return op->emitOpError() << "can show numbers alone, not " << type;
  return success();
}

LogicalResult AssertOp::verify() {
  if (!isAuto(getCondition().getType()) && getValues().size() > kMaxErrorValues)
    return emitOpError() << "can quote " << kMaxErrorValues << " numbers at most";
  return verifyMessage(*this, getMessage(), getValues());
}

LogicalResult PrintOp::verify() { return verifyMessage(*this, getMessage(), getValues()); }
