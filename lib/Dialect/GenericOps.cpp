// Verifiers and syntax of the ops that mirror a language's statements.
#include "kern/Dialect/Ops.h"

#include "Syntax.h"

using namespace mlir;
using namespace kern;

LogicalResult LiteralOp::verify() {
  if (!isLiteral(getValue()))
    return emitOpError() << "cannot hold " << getValue();
  return success();
}

LogicalResult VarOp::verify() {
  for (OpOperand &use : getResult().getUses()) {
    Operation *user = use.getOwner();
    if (!isa<ReadOp, AssignOp, ModifyOp, CaptureOp>(user) || use.getOperandNumber() != (isa<AssignOp>(user) ? 1 : 0))
      return user->emitError() << "the variable " << getLabelAttr() << " is used as a value; read it with kern.read";
  }
  auto parameter = dyn_cast_if_present<BlockArgument>(getInitial());
  bool isParameter = parameter && isa<RoutineOpInterface>(parameter.getOwner()->getParentOp()) &&
                     parameter.getOwner() == (*this)->getBlock();
  if (getReference() && !isParameter)
    return emitOpError("is a reference, so it must start as a parameter, directly in the function's body");
  return success();
}

static LogicalResult verifyVariable(Operation *op, Value variable) {
  return variable.getDefiningOp<VarOp>() ? success() : LogicalResult(op->emitOpError("needs the result of a kern.var"));
}

LogicalResult ReadOp::verify() { return verifyVariable(*this, getVariable()); }
LogicalResult AssignOp::verify() { return verifyVariable(*this, getVariable()); }
LogicalResult ModifyOp::verify() {
  return getPath().empty() ? emitOpError("needs a key; kern.assign changes a whole variable")
                           : verifyVariable(*this, getVariable());
}

LogicalResult CaptureOp::verify() {
  if (!all_of(getResult().getUsers(), llvm::IsaPred<ClosureOp>))
    return emitOpError("serves kern.closure alone");
  return verifyVariable(*this, getVariable());
}

LogicalResult ProvideOp::verify() {
  return isa<KernelOp, ProgramOp>((*this)->getParentOp())
             ? success()
             : LogicalResult(emitOpError("must stand directly in the body of a kernel or program"));
}

LogicalResult RaiseOp::verify() {
  return getValues().empty() ? success() : verifyMessage(*this, getMessage(), getValues());
}

LogicalResult RefuseOp::verify() { return verifyMessage(*this, getMessage(), getValues()); }

LogicalResult ApplyOp::verify() {
  int64_t positional = std::ssize(getArguments()) - (getKeywordsAttr() ? std::ssize(getKeywordsAttr()) : 0);
  if (positional < 0)
    return emitOpError("has more keywords than arguments");
  for (int64_t position : getSpread().value_or(ArrayRef<int64_t>()))
    if (position < 0 || position >= positional)
      return emitOpError() << "spreads argument " << position << ", which is not one of those without a keyword";
  return success();
}

LogicalResult RangeOp::verify() {
  if (getBounds().empty() || getBounds().size() > 3)
    return emitOpError() << "takes 1 to 3 operands, but has " << getBounds().size();
  return success();
}

LogicalResult WhileOp::verify() {
  Region &region = getConditionRegion();
  if (region.empty() || region.front().empty() || !isa<ConditionOp>(region.front().back()))
    return emitOpError("needs a kern.condition at the end of its first region");
  if (!getBody().empty() && !getBody().getOps<ConditionOp>().empty())
    return emitOpError("has a kern.condition in its body");
  return success();
}

ParseResult ForOp::parse(OpAsmParser &parser, OperationState &state) {
  if (succeeded(parser.parseOptionalKeyword("unroll")))
    state.getOrAddProperties<Properties>().setUnroll(parser.getBuilder().getUnitAttr());
  OpAsmParser::Argument item;
  OpAsmParser::UnresolvedOperand items;
  if (parser.parseArgument(item) || parser.parseKeyword("in") || parser.parseOperand(items))
    return failure();
  item.type = AutoType::get(parser.getContext());
  return failure(parser.resolveOperand(items, item.type, state.operands) ||
                 parser.parseRegion(*state.addRegion(), item) || parser.parseOptionalAttrDict(state.attributes));
}

void ForOp::print(OpAsmPrinter &printer) {
  printer << (getUnroll() ? " unroll " : " ") << getBody().getArgument(0) << " in " << getItems() << ' ';
  printer.printRegion(getBody(), /*printEntryBlockArgs=*/false);
  printer.printOptionalAttrDict((*this)->getAttrs(), {getUnrollAttrName()});
}

LogicalResult ForOp::verify() {
  if (getBody().getNumArguments() != 1 || !isAuto(getBody().getArgument(0).getType()))
    return emitOpError("needs a body with one generic argument");
  return success();
}

static LogicalResult verifyInLoopBody(Operation *op) {
  Region *region = op->getParentRegion();
  while (region && isa_and_present<IfOp>(region->getParentOp()))
    region = region->getParentRegion();
  Operation *loop = region ? region->getParentOp() : nullptr;
  if (!isa_and_present<ForOp, WhileOp>(loop) || region != &loop->getRegions().back())
    return op->emitOpError("stands outside the body of a loop");
  return success();
}

LogicalResult BreakOp::verify() { return verifyInLoopBody(*this); }
LogicalResult ContinueOp::verify() { return verifyInLoopBody(*this); }
