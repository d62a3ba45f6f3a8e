// Registers the dialect, and holds the generated code of its ops.
#include "kern/ABI/Target.h"
#include "kern/Dialect/Ops.h"

#include "Syntax.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace kern;

#include "kern/Dialect/Dialect.cpp.inc"
#include "kern/Dialect/Interfaces.cpp.inc"
#define GET_OP_CLASSES
#include "kern/Dialect/Ops.cpp.inc"

void KernDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "kern/Dialect/Ops.cpp.inc"
      >();
  registerTypes();
  registerBytecodeInterface();
}

Operation *KernDialect::materializeConstant(OpBuilder &builder, Attribute value, Type type, Location loc) {
  auto typed = dyn_cast<TypedAttr>(value);
  if (!typed || typed.getType() != type)
    return nullptr;
  if (isScalar(type))
    return ConstantOp::create(builder, loc, typed);
  return arith::ConstantOp::materialize(builder, value, type, loc);
}

LogicalResult KernDialect::verifyOperationAttribute(Operation *op, NamedAttribute attribute) {
  if (attribute.getName().strref().starts_with(kLowLevelPrefix))
    return success();
  if (attribute.getName() == kInPlaceAttribute && isa<NumericOpInterface, OperatorOp>(op))
    return success();
  if (attribute.getName() != kTargetAttribute)
    return op->emitError() << "the dialect has no attribute " << attribute.getName();
  auto name = dyn_cast<StringAttr>(attribute.getValue());
  if (!name || !findTarget(name.getValue()))
    return op->emitError() << "unknown target " << attribute.getValue() << "; the targets are "
                           << StringRef(knownTargets());
  return success();
}

TargetDescription kern::targetOf(Operation *op) {
  auto module = isa<ModuleOp>(op) ? cast<ModuleOp>(op) : op->getParentOfType<ModuleOp>();
  auto name = module ? module->getAttrOfType<StringAttr>(kTargetAttribute) : nullptr;
  return findTarget(name ? name.getValue() : "portable").value_or(TargetDescription());
}
