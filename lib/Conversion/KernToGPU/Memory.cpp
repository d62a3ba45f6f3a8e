// --convert-kern-to-gpu: views become byte offsets, and accesses become kern.mem ops on scalars.
#include "Flattener.h"

#include "kern/Analysis/Arrays.h"
#include "kern/Analysis/Flow.h"
#include "kern/Dialect/Leaves.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using IntegerTest = arith::CmpIPredicate;

namespace kern {

Flattener::View Flattener::viewOf(Value value) {
  ArrayRef<Value> flat = leaves.find(value)->second;
  size_t rank = flat.size() / 2 - 1;
  bool isChosenLocal = llvm::cast<RootType>(flat[0].getType()).getSpace() == Space::Local && chosenLocals &&
                       !flat[0].getDefiningOp<MemLocalOp>();
  Value root = isChosenLocal ? chosenLocals.getResult() : flat[0];
  return {sharedRoot && root.getType() == sharedRoot.getType() ? sharedRoot : root, flat[1],
          Values(flat.slice(2, rank)), Values(flat.take_back(rank))};
}

void Flattener::define(Value value, const View &view) {
  Values &flat = leaves[value] = {view.root, view.offset};
  flat.append(view.extents);
  flat.append(view.strides);
}

Flattener::Values Flattener::denseStrides(ValueRange extents, Value last) {
  Values strides(extents.size());
  for (size_t axis = extents.size(); axis-- > 0; last = mul(last, extents[axis]))
    strides[axis] = last;
  return strides;
}

Flattener::View Flattener::staticView(Value root, Value offset, ViewType type) {
  Values extents = map_to_vector<4>(type.getShape(), [&](int64_t extent) { return word(extent); });
  return {root, offset, extents, denseStrides(extents, word(sizeOf(type.getElementType())))};
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

Value Flattener::offsetOf(const View &view, ValueRange indices) {
  Value offset = view.offset;
  for (auto [index, stride] : zip_equal(indices, view.strides))
    offset = add(offset, mul(scalar(index), stride));
  return offset;
}

static uint64_t alignmentAt(Value view, Type leaf, int64_t offset) {
  return llvm::MinAlign(llvm::MinAlign(cast<ViewType>(view.getType()).getAlignment(), offset), sizeOf(leaf));
}

/// Reads the element of `view` that lies at the offset `element` from its root.
Flattener::Values Flattener::load(Value view, Value element) {
  Values flat;
  forEachLeaf(elementLike(view.getType()), 0, [&](Type leaf, int64_t offset) {
    Value value = make<MemLoadOp>(isBool(leaf) ? builder.getI8Type() : signless(leaf), viewOf(view).root,
                                  add(element, word(offset)), nullptr, alignmentAt(view, leaf, offset));
    flat.push_back(isBool(leaf) ? test(IntegerTest::ne, value, 0) : value);
  });
  return flat;
}

void Flattener::store(Value view, Value element, ValueRange flat, bool streaming) {
  auto next = flat.begin();
  forEachLeaf(elementLike(view.getType()), 0, [&](Type leaf, int64_t offset) {
    Value value = isBool(leaf) ? resize(*next++, builder.getI8Type(), false) : *next++;
    MemStoreOp::create(builder, loc, value, viewOf(view).root, add(element, word(offset)), nullptr,
                       alignmentAt(view, leaf, offset), streaming);
  });
}

//===----------------------------------------------------------------------===//
// Views of views
//===----------------------------------------------------------------------===//

Flattener::View Flattener::slice(SliceOp op) {
  View view = viewOf(op.getView());
  Value &extent = view.extents[op.getAxis()];
  Value &stride = view.strides[op.getAxis()];
  Value step = op.getStep() ? scalar(op.getStep()) : word(1);
  Value falling = test(IntegerTest::slt, step, 0);
  Value low = select(falling, word(-1), word(0));
  Value high = add(extent, low);
  auto clamped = [&](Value operand, Value otherwise) {
    if (!operand)
      return otherwise;
    Value bound = scalar(operand);
    bound = select(test(IntegerTest::slt, bound, 0), add(bound, extent), bound);
    return make<arith::MinSIOp>(make<arith::MaxSIOp>(bound, low), high);
  };
  Value start = clamped(op.getStart(), select(falling, high, low));
  Value stop = clamped(op.getStop(), select(falling, low, high));

  // The sum cannot wrap as an unsigned number, since each term is at most 2^63.
  Value span = make<arith::MaxSIOp>(select(falling, sub(start, stop), sub(stop, start)), word(0));
  Value distance = make<arith::MaxUIOp>(make<math::AbsIOp>(step), word(1));
  extent = make<arith::DivUIOp>(add(span, sub(distance, word(1))), distance);
  view.offset = add(view.offset, mul(start, stride));
  stride = mul(stride, step);
  return view;
}

Flattener::View Flattener::deriveView(Operation *op) {
  if (auto part = dyn_cast<SliceOp>(op))
    return slice(part);
  View view = viewOf(op->getOperand(0));
  auto from = llvm::cast<ViewType>(op->getOperand(0).getType());
  auto to = llvm::cast<ViewType>(op->getResult(0).getType());
  int64_t fromSize = sizeOf(from.getElementType());
  int64_t toSize = sizeOf(to.getElementType());

  if (auto subview = dyn_cast<SubviewOp>(op)) {
    uint64_t axis = subview.getAxis();
    view.offset = add(view.offset, mul(scalar(subview.getIndex()), view.strides[axis]));
    view.extents.erase(&view.extents[axis]);
    view.strides.erase(&view.strides[axis]);
  } else if (auto window = dyn_cast<WindowOp>(op)) {
    view = {view.root, offsetOf(view, window.getIndices()), {word(to.getShape()[0])}, {view.strides.back()}};
  } else if (auto transpose = dyn_cast<TransposeOp>(op)) {
    SmallVector<int64_t> order = transpose.getPermutation(from.getRank());
    applyPermutationToVector(view.extents, order);
    applyPermutationToVector(view.strides, order);
  } else if (auto reshape = dyn_cast<ReshapeOp>(op)) {
    // An axis of one element may have any stride, so the spacing is that of the last longer axis.
    Value spacing = from.isContiguous() ? word(fromSize) : view.strides.front();
    for (unsigned axis = 1; axis < from.getRank() && !from.isContiguous(); ++axis)
      spacing = select(test(IntegerTest::eq, view.extents[axis], 1), spacing, view.strides[axis]);
    view.extents = leavesOf(reshape.getExtents());
    view.strides = denseStrides(view.extents, spacing);
  } else if (auto field = dyn_cast<FieldOp>(op)) {
    auto record = llvm::cast<StructType>(from.getElementType());
    unsigned position = record.findField(field.getField()).value_or(0);
    view.offset = add(view.offset, word(record.getOffset(position)));
    for (Type type = record.getFieldTypes()[position]; auto array = dyn_cast<ArrayType>(type);) {
      type = array.getElementType();
      view.extents.push_back(word(array.getSize()));
      view.strides.push_back(word(sizeOf(type)));
    }
  } else if (fromSize != toSize) {
    view.extents.back() = make<arith::DivUIOp>(mul(view.extents.back(), word(fromSize)), word(toSize));
    view.strides.back() = word(toSize);
  }
  return view;
}

//===----------------------------------------------------------------------===//
// Local arrays and tables
//===----------------------------------------------------------------------===//

static int64_t bytesOf(LocalOp op) {
  auto type = cast<ViewType>(op.getType());
  return ShapedType::getNumElements(type.getShape()) * sizeOf(type.getElementType());
}

/// A local root is one allocation, so arrays that are chosen among at run time share one.
LogicalResult Flattener::allocateLocals(KernelOp kernel) {
  FailureOr<DenseSet<Operation *>> chosen = checkLocalArrays(kernel);
  if (failed(chosen))
    return failure();
  Type rootType = RootType::get(builder.getContext(), Space::Local);
  kernel.walk([&](LocalOp op) {
    bool meets = chosen->contains(op);
    MemLocalOp allocation =
        meets && chosenLocals ? chosenLocals : MemLocalOp::create(builder, loc, rootType, uint64_t{0}, kLocalAlignment);
    chosenLocals = meets ? allocation : chosenLocals;
    locals[op] = {allocation, allocation.getSize()};
    allocation.setSize(allocation.getSize() + paddedBytesOf(op));
  });
  return success();
}

void Flattener::convertLocal(LocalOp op) {
  auto type = llvm::cast<ViewType>(op.getType());
  auto [root, start] = locals.lookup(op);
  define(op, staticView(root, word(start), type));

  // Stores at constant offsets let a small array live in registers.
  constexpr int64_t kMostUnrolled = 64;
  int64_t step = type.getAlignment();
  Type unit = isNumber(type.getElementType()) ? signless(type.getElementType()) : builder.getIntegerType(8 * step);
  Value zero = make<arith::ConstantOp>(builder.getZeroAttr(unit));
  auto clear = [&](Value offset) { MemStoreOp::create(builder, loc, zero, root, offset, nullptr, step); };
  if (bytesOf(op) <= kMostUnrolled * step) {
    for (int64_t offset = 0; offset < bytesOf(op); offset += step)
      clear(word(start + offset));
    return;
  }
  auto loop = scf::ForOp::create(builder, loc, word(0), word(bytesOf(op) / step), word(1));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  clear(add(word(start), mul(loop.getInductionVar(), word(step))));
}

void Flattener::convertTable(TableOp op) {
  auto values = llvm::cast<DenseElementsAttr>(op.getValues());
  Type element = values.getElementType();
  if (isBool(element))
    values = values.mapValues(builder.getI8Type(), [](const APInt &bit) { return bit.zext(8); });
  else if (isInteger(element))
    values = values.bitcast(signless(element));
  values = values.reshape(RankedTensorType::get(values.size(), values.getElementType()));
  define(op, staticView(make<MemTableOp>(RootType::get(builder.getContext(), Space::Constant), values), word(0),
                        op.getType()));
}

} // namespace kern
