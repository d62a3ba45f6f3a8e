// Verifiers of scratch and of the algorithms. Lengths are checked when the program is launched.
#include "kern/Dialect/Ops.h"

using namespace mlir;
using namespace kern;

LogicalResult ScratchOp::verify() {
  auto view = dyn_cast<ViewType>(getType());
  if (!view && getNumOperands() != 2)
    return emitOpError("needs a length and an element type");
  if (view && (view != ViewType::dense(view.getElementType(), ShapedType::kDynamic) || getNumOperands() != 1))
    return emitOpError("gives a dense view of global memory with one open extent, and takes that");
  return success();
}

LogicalResult DispatchOp::verify() {
  if (!getGroups().empty() && getGroups().size() != 2)
    return emitOpError("takes two values for its groups: the threads in each, and the occupancy");
  return success();
}

namespace {

/// The views of one algorithm. Every test but the first is for a concrete op.
class Views {
public:
  explicit Views(AlgorithmOpInterface op) : op(op) {}

  [[nodiscard]] bool areGeneric() { return all_of(op->getOperandTypes(), isAuto); }
  ViewType input(size_t position = 0) { return cast<ViewType>(op.getInputs()[position].getType()); }
  ViewType output(size_t position = 0) { return cast<ViewType>(op.getOutputs()[position].getType()); }

  LogicalResult expect(bool countsFit, StringRef counts) {
    if (!countsFit)
      return op->emitOpError() << "takes " << counts;
    if (areGeneric())
      return success();
    if (any_of(op->getOperandTypes(), isAuto))
      return op->emitOpError("must be wholly generic or wholly concrete");
    for (Value view : op->getOperands().take_front(op.getInputs().size() + op.getOutputs().size()))
      if (cast<ViewType>(view.getType()).getSpace() != Space::Global)
        return op->emitOpError() << "takes views of global memory alone, but one is " << view.getType();
    return success();
  }

  LogicalResult expectOneOfEach() {
    return expect(op.getInputs().size() == 1 && op.getOutputs().size() == 1, "one input and one output");
  }

  LogicalResult expectLine(ViewType view, StringRef role, Type element = {}) {
    if (view.getRank() != 1)
      return op->emitOpError() << "needs one axis in its " << role << ", but that is " << spell(view);
    return expectElements(view, role, element);
  }

  LogicalResult expectCell(ViewType view, StringRef role, Type element = {}) {
    if (view.getRank() > 1)
      return op->emitOpError() << "needs one axis or none in its " << role << ", but that is " << spell(view);
    return expectElements(view, role, element);
  }

  LogicalResult expectKeys() {
    if (!isScalar(input().getElementType()))
      return op->emitOpError() << "needs numbers as keys, but they are " << spell(input().getElementType());
    return expectLine(input(), "keys");
  }

  LogicalResult expectRegion(Region &region, StringRef name, TypeRange parameters, Type result) {
    auto exit = region.empty() || region.front().empty() ? nullptr : dyn_cast<YieldOp>(region.front().back());
    if (!exit || !equal(region.getArgumentTypes(), parameters) || exit.getValue().getType() != result)
      return op->emitOpError() << "needs '" << name << "' to take (" << parameters
                               << "), and to end with a kern.yield of " << result;
    return success();
  }

private:
  LogicalResult expectElements(ViewType view, StringRef role, Type element) {
    if (element && view.getElementType() != element)
      return op->emitOpError() << "needs elements of " << spell(element) << " in its " << role << ", but that is "
                               << spell(view);
    return success();
  }

  AlgorithmOpInterface op;
};

} // namespace

template <typename Op>
static LogicalResult verifyFold(Op op, Views &views) {
  if (failed(views.expectOneOfEach()))
    return failure();
  if (op.getCombiner().has_value() == (op.getCombineValue() || !op.getCombine().empty()))
    return op.emitOpError("needs one operator: a name after 'by', or 'combine'");
  if (views.areGeneric())
    return success();
  Type from = views.input().getElementType();
  Type type = views.output().getElementType();
  if (op.getIdentity() && op.getIdentity().getType() != type)
    return op.emitOpError() << "needs an identity of " << type << ", but it is " << op.getIdentity().getType();
  if (op.getMap().empty() && from != type && (!isScalar(from) || !isScalar(type)))
    return op.emitOpError() << "cannot cast " << from << " to " << type << "; give it a 'map'";
  if (!op.getMap().empty() && failed(views.expectRegion(op.getMap(), "map", from, type)))
    return failure();
  if (!op.getCombiner())
    return views.expectRegion(op.getCombine(), "combine", {type, type}, type);
  std::string reason = whyNotCombinable(*op.getCombiner(), type);
  return reason.empty() ? success() : LogicalResult(op.emitOpError(reason));
}

LogicalResult ReduceOp::verify() {
  Views views(*this);
  if (failed(verifyFold(*this, views)))
    return failure();
  return views.areGeneric() ? success() : views.expectCell(views.output(), "output");
}

LogicalResult ScanOp::verify() {
  Views views(*this);
  if (failed(verifyFold(*this, views)))
    return failure();
  if (views.areGeneric())
    return success();
  if (getPrefix() == Prefix::Exclusive && !getCombiner() && !getIdentity())
    return emitOpError("is exclusive, with an operator of your own, so it needs its identity");
  return failure(failed(views.expectLine(views.input(), "input")) ||
                 failed(views.expectLine(views.output(), "output")));
}

LogicalResult SortOp::verify() {
  Views views(*this);
  size_t count = getInputs().size();
  if (failed(views.expect((count == 1 || count == 2) && getOutputs().size() == count,
                          "keys and perhaps values, and an output for each")))
    return failure();
  if (views.areGeneric())
    return success();
  if (failed(views.expectKeys()) || failed(views.expectLine(views.input(count - 1), "values")))
    return failure();
  return success(all_of(llvm::seq(count), [&](size_t position) {
    return succeeded(views.expectLine(views.output(position), "output", views.input(position).getElementType()));
  }));
}

LogicalResult ArgsortOp::verify() {
  Views views(*this);
  if (failed(views.expectOneOfEach()))
    return failure();
  return success(views.areGeneric() ||
                 (succeeded(views.expectKeys()) &&
                  succeeded(views.expectLine(views.output(), "output", indexType(getContext())))));
}

LogicalResult HistogramOp::verify() {
  Views views(*this);
  if (failed(views.expectOneOfEach()))
    return failure();
  if (views.areGeneric())
    return success();
  Type index = indexType(getContext());
  Type element = views.input().getElementType();
  if (failed(views.expectLine(views.output(), "output", index)))
    return failure();
  if (views.output().getAlignment() < sizeOf(index))
    return emitOpError("needs counts whose addresses are multiples of 8");
  if (getBin().empty() && !inDomain(element, Domain::Bits))
    return emitOpError() << "counts integers, but the elements are " << spell(element) << "; give it a 'bin'";
  return getBin().empty() ? success() : views.expectRegion(getBin(), "bin", element, index);
}

LogicalResult SelectOp::verify() {
  Views views(*this);
  size_t count = getOutputs().size();
  if (failed(views.expect(getInputs().size() == 1 && (count == 2 || count == 3),
                          "one input, and outputs for what is kept, perhaps for the rest, and for the count")))
    return failure();
  if (views.areGeneric())
    return getKeepValue() ? success() : LogicalResult(emitOpError("needs a test after 'keep'"));
  Type index = indexType(getContext());
  Type element = views.input().getElementType();
  return failure(
      failed(views.expectLine(views.input(), "input")) || failed(views.expectLine(views.output(), "output", element)) ||
      failed(views.expectLine(views.output(count - 2), "output", element)) ||
      failed(views.expectCell(views.output(count - 1), "count", index)) ||
      failed(views.expectRegion(getKeep(), "keep", TypeRange({element, index}).take_front(getIndexed() ? 2 : 1),
                                IntegerType::get(getContext(), 1))));
}
