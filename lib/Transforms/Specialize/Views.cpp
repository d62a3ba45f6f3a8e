// The interpreter's ops that make views.
#include "Interpreter.h"

#include "kern/ABI/Launch.h"
#include "kern/Dialect/ViewTypes.h"

using namespace mlir;

namespace kern {

FailureOr<ViewType> Interpreter::toView(const Abstract &abstract) {
  if (!abstract.viewType())
    return error() << "expected a view, but this is " << abstract.describe();
  return abstract.viewType();
}

Abstract Interpreter::extent(const Abstract &view, int64_t axis) {
  return emit<ExtentOp>(view, static_cast<uint64_t>(axis));
}

Abstract Interpreter::size(const Abstract &view) {
  Abstract product = index(1);
  for (unsigned axis = 0; axis < view.viewType().getRank(); ++axis)
    product = emit<MulOp>(product, extent(view, axis));
  return product;
}

Interpreter::Result Interpreter::subview(const Abstract &view, const Abstract &key, int64_t axis) {
  if (!view.viewType() && axis == 0)
    return subscript(view, key);
  KERN_TRY(type, toView(view));
  ViewType result = subviewType(type, axis);
  if (!result)
    return error() << "too many indices for " << spell(type);
  KERN_TRY(at, position(key, extent(view, axis)));
  return emit<SubviewOp>(result, view, at, static_cast<uint64_t>(axis), engine.isLibrary);
}

/// Python's slice of `items`.
static std::vector<Abstract> sliceItems(ArrayRef<Abstract> items, std::optional<int64_t> start,
                                        std::optional<int64_t> stop, int64_t step) {
  int64_t count = std::ssize(items);
  int64_t low = step < 0 ? -1 : 0;
  int64_t high = count + low;
  auto clamp = [&](int64_t bound) { return std::clamp(bound < 0 ? bound + count : bound, low, high); };
  int64_t at = start ? clamp(*start) : (step < 0 ? high : low);
  int64_t end = stop ? clamp(*stop) : (step < 0 ? low : high);
  std::vector<Abstract> result;
  for (; step < 0 ? at > end : at < end; at += std::clamp(step, -count, count))
    result.push_back(items[at]);
  return result;
}

Interpreter::Result Interpreter::slice(SliceOp op) {
  Abstract base = values.lookup(op.getView());
  if (isa_and_present<ArrayType>(base.type))
    base = Abstract::ofItems(Kind::Tuple, partsOf(base));
  if (!base.is(Kind::Tuple) && !base.viewType())
    return error() << base.describe() << " cannot be sliced";
  std::array<Abstract, 3> bounds;
  for (auto [bound, operand] : zip_equal(bounds, std::array<Value, 3>{op.getStart(), op.getStop(), op.getStep()})) {
    if (!operand || values.lookup(operand).is(Kind::None))
      continue;
    KERN_TRY(converted, toIndex(values.lookup(operand), "the bound of a slice"));
    bound = converted;
  }
  auto &[start, stop, step] = bounds;
  if (step.integer() == 0)
    return error() << "the step of a slice cannot be 0";
  if (step.integer() == 1)
    step = {};

  if (base.is(Kind::Tuple) && op.getAxis() == 0) {
    if (start.value || stop.value || step.value)
      return error() << "a slice of a tuple needs compile-time bounds";
    return Abstract::ofItems(Kind::Tuple,
                             sliceItems(base.items(), start.integer(), stop.integer(), step.integer().value_or(1)));
  }
  KERN_TRY(type, toView(base));
  auto optional = [&](const Abstract &bound) { return bound.type ? materialize(bound) : Value(); };
  ViewType result = sliceType(type, op.getAxisAttr().getInt(), step.type != nullptr);
  if (!result)
    return error() << "too many indices for " << spell(type);
  if (!start.type && !stop.type && !step.type)
    return base;
  return emit<SliceOp>(result, base, optional(start), optional(stop), optional(step), op.getAxis(), engine.isLibrary);
}

Interpreter::Result Interpreter::transpose(const Abstract &view, DenseI64ArrayAttr order) {
  KERN_TRY(type, toView(view));
  ViewType result =
      transposeType(type, order ? order.asArrayRef() : to_vector(reverse(llvm::seq<int64_t>(type.getRank()))));
  if (!result)
    return error() << "the order must name each of the view's " << type.getRank() << " axes once";
  return emit<TransposeOp>(result, view, order);
}

Interpreter::Result Interpreter::reshape(const Abstract &view, Abstracts given) {
  KERN_TRY(type, toView(view));
  SmallVector<Abstract> extents = spreadTuples(given);
  ViewType result = reshapeType(type, extents.size());
  if (!result)
    return error() << "a view has at most " << kMaxViewRank << " axes";
  Abstract *rest = nullptr;
  Abstract product = index(1);
  for (Abstract &extent : extents) {
    KERN_TRY(converted, toIndex(extent, "an extent"));
    extent = converted;
    if (extent.integer() == -1 && !rest)
      rest = &extent;
    else
      product = emit<MulOp>(product, extent);
  }
  if (rest)
    *rest = emit<FloorDivOp>(size(view), product);
  return emit<ReshapeOp>(result, view, map_to_vector(extents, [&](const Abstract &e) { return materialize(e); }),
                         engine.isLibrary);
}

Interpreter::Result Interpreter::reinterpret(const Abstract &view, Type element) {
  KERN_TRY(type, toView(view));
  ViewType result = reinterpretType(type, element);
  if (!result)
    return error() << "cannot view " << spell(type) << " as elements of " << spell(element);
  return emit<ReinterpretOp>(result, view, Value(), TypeAttr(), engine.isLibrary);
}

Interpreter::Result Interpreter::field(const Abstract &view, StringAttr name) {
  KERN_TRY(type, toView(view));
  ViewType result = fieldType(type, name);
  if (!result)
    return error() << "the elements of " << spell(type) << " have no field " << quote(name);
  return emit<FieldOp>(result, view, name);
}

Interpreter::Result Interpreter::local(const Abstract &shape, const Abstract &type) {
  KERN_TRY(element, toType(type));
  SmallVector<int64_t> extents;
  if (!isStorable(element) || isa<ArrayType>(element))
    return error() << "the elements of a local array are numbers or structs of numbers, but this is " << spell(element);
  for (const Abstract &given : spreadTuples(shape)) {
    const Abstract &extent = given.decayed();
    extents.push_back(extent.integer().value_or(-1));
    if (extents.back() < 0)
      return error() << "the extents of a local array must be compile-time integers of 0 or more, but one is "
                     << extent.describe();
  }
  auto result = ViewType::getChecked([&] { return error(); }, builder.getContext(), element, ArrayRef(extents),
                                     ArrayRef<int64_t>(), Space::Local, alignmentOf(element));
  if (!result)
    return failure();
  return known(LocalOp::create(builder, loc, result, ValueRange()));
}

} // namespace kern
