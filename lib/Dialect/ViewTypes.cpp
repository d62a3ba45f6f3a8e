// The layouts of views, and what becomes of them under each op that makes a view.
#include "kern/Dialect/ViewTypes.h"

#include "kern/ABI/Launch.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace kern;

static constexpr int64_t kAny = ShapedType::kDynamic;

static SmallVector<int64_t> denseStrides(ArrayRef<int64_t> shape) {
  SmallVector<int64_t> strides(shape.size());
  int64_t stride = 1;
  for (size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride = stride == kAny || shape[axis] == kAny ? kAny : stride * shape[axis];
  }
  return strides;
}

ViewType ViewType::dense(Type elementType, ArrayRef<int64_t> shape, Space space) {
  return get(elementType.getContext(), elementType, shape, {}, space, alignmentOf(elementType));
}

ViewType ViewType::strided(Type elementType, ArrayRef<int64_t> shape, ArrayRef<int64_t> strides, Space space,
                           uint64_t alignment) {
  bool contiguous = !is_contained(strides, kAny) && strides == ArrayRef<int64_t>(denseStrides(shape));
  return get(elementType.getContext(), elementType, shape, contiguous ? ArrayRef<int64_t>() : strides, space,
             llvm::MinAlign(alignment, alignmentOf(elementType)));
}

SmallVector<int64_t> ViewType::getElementStrides() const {
  return isContiguous() ? denseStrides(getShape()) : to_vector(getStrides());
}

bool ViewType::isSubtypeOf(ViewType other) const { return joinViewTypes(*this, other) == other; }

/// A view of the same memory as `view`. It is contiguous if `strides` is empty.
static ViewType derive(ViewType view, ArrayRef<int64_t> shape, ArrayRef<int64_t> strides, Type element = {}) {
  if (shape.size() > kMaxViewRank)
    return {};
  return ViewType::strided(element ? element : view.getElementType(), shape, strides, view.getSpace(),
                           view.getAlignment());
}

ViewType kern::subviewType(ViewType view, int64_t axis) {
  if (axis < 0 || axis >= view.getRank())
    return {};
  SmallVector<int64_t> shape(view.getShape());
  SmallVector<int64_t> strides = view.getElementStrides();
  shape.erase(shape.begin() + axis);
  strides.erase(strides.begin() + axis);
  return derive(view, shape, view.isContiguous() && axis == 0 ? ArrayRef<int64_t>() : strides);
}

ViewType kern::sliceType(ViewType view, int64_t axis, bool stepped) {
  if (axis < 0 || axis >= view.getRank())
    return {};
  SmallVector<int64_t> shape(view.getShape());
  SmallVector<int64_t> strides = view.getElementStrides();
  shape[axis] = kAny;
  if (stepped)
    strides[axis] = kAny;
  return derive(view, shape, view.isContiguous() && axis == 0 && !stepped ? ArrayRef<int64_t>() : strides);
}

ViewType kern::windowType(ViewType view, int64_t count) {
  return view.getRank() == 0 ? ViewType() : derive(view, count, view.getElementStrides().back());
}

ViewType kern::transposeType(ViewType view, ArrayRef<int64_t> order) {
  if (order.size() != view.getRank() || !isPermutationVector(order))
    return {};
  if (is_sorted(order))
    return view;
  return derive(view, applyPermutation(view.getShape(), order), applyPermutation(view.getElementStrides(), order));
}

ViewType kern::reshapeType(ViewType view, size_t rank) {
  SmallVector<int64_t> unknown(rank, kAny);
  return derive(view, unknown, view.isContiguous() ? ArrayRef<int64_t>() : unknown);
}

ViewType kern::reinterpretType(ViewType view, Type element) {
  if (!isStorable(element) || isa<ArrayType>(element))
    return {};
  if (sizeOf(element) == sizeOf(view.getElementType()))
    return derive(view, view.getShape(), view.getStrides(), element);
  if (view.getRank() == 0)
    return {};
  SmallVector<int64_t> shape(view.getShape());
  SmallVector<int64_t> strides(shape.size(), kAny);
  shape.back() = kAny;
  strides.back() = 1;
  return derive(view, shape, view.isContiguous() ? ArrayRef<int64_t>() : strides, element);
}

ViewType kern::fieldType(ViewType view, StringRef field) {
  auto record = dyn_cast<StructType>(view.getElementType());
  std::optional<unsigned> position = record ? record.findField(field) : std::nullopt;
  if (!position)
    return {};
  Type element = record.getFieldTypes()[*position];
  SmallVector<int64_t> shape(view.getShape());
  while (auto array = dyn_cast<ArrayType>(element)) {
    shape.push_back(array.getSize());
    element = array.getElementType();
  }
  if (shape.size() > kMaxViewRank)
    return {};
  SmallVector<int64_t> strides(view.getRank(), kAny);
  strides.append(denseStrides(ArrayRef(shape).drop_front(view.getRank())));
  return ViewType::strided(element, shape, strides, view.getSpace(),
                           llvm::MinAlign(view.getAlignment(), record.getOffset(*position)));
}

ViewType kern::joinViewTypes(ViewType a, ViewType b) {
  if (a.getElementType() != b.getElementType() || a.getRank() != b.getRank() || a.getSpace() != b.getSpace())
    return {};
  auto common = [](ArrayRef<int64_t> left, ArrayRef<int64_t> right) {
    SmallVector<int64_t> result;
    for (auto [x, y] : zip_equal(left, right))
      result.push_back(x == y ? x : kAny);
    return result;
  };
  SmallVector<int64_t> strides;
  if (!a.isContiguous() || !b.isContiguous())
    strides = common(a.getElementStrides(), b.getElementStrides());
  return ViewType::strided(a.getElementType(), common(a.getShape(), b.getShape()), strides, a.getSpace(),
                           std::min(a.getAlignment(), b.getAlignment()));
}
