// Verifiers and builders of the ops on numbers, aggregates and views.
#include "kern/Dialect/Ops.h"
#include "kern/Dialect/ViewTypes.h"

using namespace mlir;
using namespace kern;

//===----------------------------------------------------------------------===//
// Numbers
//===----------------------------------------------------------------------===//

LogicalResult ConstantOp::verify() {
  if (!isa<IntegerAttr, FloatAttr>(getValue()))
    return emitOpError() << "holds a number, but this is " << getValue();
  return success();
}

/// A generic conversion names its type once, and a concrete one not at all.
template <typename Op>
static LogicalResult verifyTypeIsNamed(Op op) {
  int named = (op.getTypeValue() != nullptr) + (op.getTypeNameAttr() != nullptr);
  if (named != (isAuto(op.getType()) ? 1 : 0) || isAuto(op.getType()) != isAuto(op->getOperand(0).getType()))
    return op.emitOpError("must read 'to TYPE' or 'to %type' if generic, and ': TYPE to TYPE' if concrete");
  return success();
}

LogicalResult CastOp::verify() {
  Type from = getX().getType();
  if (failed(verifyTypeIsNamed(*this)))
    return failure();
  auto view = dyn_cast<ViewType>(from);
  if (from == getType() || (isScalar(from) && isScalar(getType())) ||
      (view && isa<ViewType>(getType()) && view.isSubtypeOf(cast<ViewType>(getType()))))
    return success();
  return emitOpError() << "cannot convert " << from << " to " << getType();
}

LogicalResult BitcastOp::verify() {
  if (failed(verifyTypeIsNamed(*this)))
    return failure();
  auto width = [](Type type) -> unsigned {
    if (type.isIndex())
      return 64;
    return isNumber(type) || isForeignInteger(type) ? type.getIntOrFloatBitWidth() : 0;
  };
  if (isAuto(getType()) || (width(getType()) != 0 && width(getType()) == width(getX().getType())))
    return success();
  return emitOpError() << "needs two numbers of one width, but has " << getX().getType() << " and " << getType();
}

template <typename Op>
static LogicalResult verifyForeign(Op op) {
  if (isAuto(op.getType()))
    return op.getTypeValue() ? success() : LogicalResult(op.emitOpError("needs 'to %type' for the type of its result"));
  auto isPlain = [](Type type) { return isNumber(type) || isForeignInteger(type); };
  if (!isPlain(op.getType()) || !all_of(op->getOperandTypes(), isPlain))
    return op.emitOpError("takes and gives numbers alone");
  return success();
}

LogicalResult ExternOp::verify() {
  if (getSymbol().empty() || !all_of(getSymbol(), [](char c) { return llvm::isAlnum(c) || c == '_'; }))
    return emitOpError() << "needs the name of a C function, not " << getSymbolAttr();
  return verifyForeign(*this);
}

static StringRef registerClass(Type type) {
  if (type.isF32() || type.isF64())
    return type.isF32() ? "f" : "d";
  unsigned bits = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  if (bits <= 16)
    return "h";
  return bits == 32 ? "r" : "l";
}

// LLVM ends the process on a constraint or an operand number that it cannot use, so both are checked here.
LogicalResult AsmOp::verify() {
  if (failed(verifyForeign(*this)))
    return failure();
  for (StringRef rest = getText(); (rest = rest.drop_until([](char c) { return c == '$'; })).consume_front("$");) {
    unsigned number = 0;
    if (!rest.consume_front("$") && (rest.consumeInteger(10, number) || number > getArguments().size()))
      return emitOpError() << "has a '$' that is not '$$' or one of $0 to $" << getArguments().size();
  }
  if (isAuto(getType()))
    return success();
  std::string expected = "=" + registerClass(getType()).str();
  for (Type type : getArguments().getTypes())
    expected += "," + registerClass(type).str();
  if (getConstraints() != expected)
    return emitOpError() << "has the constraints " << getConstraintsAttr() << ", but its types need \"" << expected
                         << '"';
  return success();
}

//===----------------------------------------------------------------------===//
// Aggregates
//===----------------------------------------------------------------------===//

LogicalResult MakeOp::verify() {
  if (isAuto(getType()) || (isAggregate(getType()) && equal(itemTypes(getType()), getItems().getTypes())))
    return success();
  return emitOpError() << "cannot make " << getType() << " from (" << getItems().getTypes() << ")";
}

static LogicalResult verifyItem(Operation *op, Type aggregate, Attribute key, Type item) {
  if (isAuto(aggregate))
    return success();
  std::optional<unsigned> position = findItem(aggregate, key);
  if (!position || itemTypes(aggregate)[*position] != item)
    return op->emitOpError() << "needs an item " << key << " of type " << item << " in " << aggregate;
  return success();
}

void GetOp::build(OpBuilder &builder, OperationState &state, Value aggregate, unsigned position) {
  auto record = dyn_cast<StructType>(aggregate.getType());
  Attribute key = record ? Attribute(record.getFieldNames()[position]) : builder.getI64IntegerAttr(position);
  build(builder, state, itemTypes(aggregate.getType())[position], aggregate, key);
}

unsigned GetOp::getPosition() { return findItem(getAggregate().getType(), getKey()).value_or(0); }
unsigned SetOp::getPosition() { return findItem(getAggregate().getType(), getKey()).value_or(0); }
LogicalResult GetOp::verify() { return verifyItem(*this, getAggregate().getType(), getKey(), getType()); }
LogicalResult SetOp::verify() { return verifyItem(*this, getType(), getKey(), getValue().getType()); }

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

template <typename Op>
static LogicalResult verifyIndexCount(Op op) {
  auto view = dyn_cast<ViewType>(op.getView().getType());
  if (view && view.getRank() != op.getIndices().size())
    return op.emitOpError() << "has " << op.getIndices().size() << " indices, but the view has " << view.getRank()
                            << " axes";
  return success();
}

LogicalResult LoadOp::verify() { return verifyIndexCount(*this); }

void LoadOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance> &effects) {
  effects.emplace_back(MemoryEffects::Read::get());
  // It can fail, so it stays even if nothing uses the element.
  if (!getUnchecked() || isAuto(getType()))
    effects.emplace_back(MemoryEffects::Write::get());
}

LogicalResult StoreOp::verify() {
  auto view = dyn_cast<ViewType>(getView().getType());
  if (view && view.getSpace() == Space::Constant)
    return emitOpError("cannot write to constant memory");
  return verifyIndexCount(*this);
}

template <typename Op>
static LogicalResult verifyAxis(Op op) {
  auto view = dyn_cast<ViewType>(op.getView().getType());
  if (view && op.getAxis() >= view.getRank())
    return op.emitOpError() << "asks for axis " << op.getAxisAttr().getInt() << ", but the view has " << view.getRank()
                            << " axes";
  return success();
}

LogicalResult ExtentOp::verify() { return verifyAxis(*this); }
LogicalResult StrideOp::verify() { return verifyAxis(*this); }

/// The result may promise less than `infer` allows, but no more.
static LogicalResult verifyDerived(Operation *op, function_ref<ViewType(ViewType)> infer) {
  auto view = dyn_cast<ViewType>(op->getOperand(0).getType());
  auto result = dyn_cast<ViewType>(op->getResult(0).getType());
  if (!view && !result)
    return success();
  ViewType inferred = view && result ? infer(view) : ViewType();
  if (!inferred)
    return op->emitOpError() << "cannot be applied to " << op->getOperand(0).getType();
  if (!inferred.isSubtypeOf(result))
    return op->emitOpError() << "gives " << inferred << ", not " << result;
  return success();
}

LogicalResult SubviewOp::verify() {
  return verifyDerived(*this, [&](ViewType view) { return subviewType(view, getAxisAttr().getInt()); });
}

LogicalResult SliceOp::verify() {
  return verifyDerived(*this,
                       [&](ViewType view) { return sliceType(view, getAxisAttr().getInt(), getStep() != nullptr); });
}

SmallVector<int64_t> TransposeOp::getPermutation(unsigned rank) {
  if (std::optional<ArrayRef<int64_t>> order = getOrder())
    return to_vector(*order);
  return to_vector(reverse(llvm::seq<int64_t>(rank)));
}

LogicalResult TransposeOp::verify() {
  return verifyDerived(*this, [&](ViewType view) { return transposeType(view, getPermutation(view.getRank())); });
}

LogicalResult ReshapeOp::verify() {
  return verifyDerived(*this, [&](ViewType view) { return reshapeType(view, getExtents().size()); });
}

LogicalResult ReinterpretOp::verify() {
  if (failed(verifyTypeIsNamed(*this)))
    return failure();
  return verifyDerived(*this, [&](ViewType view) { return reinterpretType(view, elementLike(getType())); });
}

LogicalResult FieldOp::verify() {
  return verifyDerived(*this, [&](ViewType view) { return fieldType(view, getField()); });
}

LogicalResult LocalOp::verify() {
  auto view = dyn_cast<ViewType>(getType());
  if (getShapeAndType().size() != (view ? 0 : 2))
    return emitOpError("must read '(%shape, %type)' if generic, and ': TYPE' if concrete");
  if (view && (ShapedType::isDynamicShape(view.getShape()) ||
               view != ViewType::dense(view.getElementType(), view.getShape(), Space::Local)))
    return emitOpError() << "gives a dense, local view with static extents, not " << view;
  return success();
}

void TableOp::build(OpBuilder &builder, OperationState &state, DenseElementsAttr values) {
  build(builder, state, ViewType::dense(values.getElementType(), values.getType().getShape(), Space::Constant), values);
}

LogicalResult TableOp::verify() {
  auto values = dyn_cast<DenseIntOrFPElementsAttr>(getValues());
  if (!values || !isScalar(values.getElementType()) || values.empty() || values.size() > (1 << 20))
    return emitOpError("holds 1 to 2^20 numbers, as a dense attribute");
  if (getType() != ViewType::dense(values.getElementType(), values.getType().getShape(), Space::Constant))
    return emitOpError("gives a dense, constant view of its values");
  return success();
}
