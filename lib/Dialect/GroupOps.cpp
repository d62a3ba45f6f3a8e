// Verifiers of the ops on groups, atomics and windows.
#include "kern/ABI/Launch.h"
#include "kern/Dialect/Ops.h"
#include "kern/Dialect/ViewTypes.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace kern;

LogicalResult kern::detail::verifyGroupShape(Operation *op, DenseI64ArrayAttr shape) {
  // Far above any target's limit, which is checked once that is known. The product cannot overflow.
  constexpr int64_t kMostThreads = 1 << 20;
  auto isPossible = [](int64_t size) { return size >= 1 && size <= kMostThreads; };
  if (shape && (shape.empty() || shape.size() > kMaxIndexRank || !all_of(shape.asArrayRef(), isPossible)))
    return op->emitError() << "a group has 1 to " << kMaxIndexRank << " axes of 1 to " << kMostThreads
                           << " threads, but its shape is (" << shape.asArrayRef() << ")";
  return success();
}

StringAttr kern::calleeOf(Operation *op) {
  bool names = isa<CallOp, GroupReduceOp, GroupScanOp, WarpReduceOp, WarpScanOp>(op);
  auto callee = names ? op->getAttrOfType<FlatSymbolRefAttr>("callee") : nullptr;
  return callee ? callee.getAttr() : nullptr;
}

LogicalResult kern::requireGroupFits(Location loc, ArrayRef<int64_t> shape, const TargetDescription &target) {
  int64_t threads = ShapedType::getNumElements(shape);
  if (threads > target.maxGroupSize)
    return emitError(loc) << "a group of " << threads << " threads is too large; " << target.architecture << " allows "
                          << target.maxGroupSize;
  return success();
}

FailureOr<unsigned> kern::resolveAxis(std::optional<int64_t> axis, int64_t rank,
                                      function_ref<InFlightDiagnostic()> error) {
  if (!axis && rank > 1)
    return error() << "the launch has " << rank << " axes, so name one: 0 is the first, and -1 the last and fastest";
  int64_t named = axis.value_or(0);
  if (named < -rank || named >= rank)
    return error() << "there is no axis " << named << "; the launch has " << rank;
  return static_cast<unsigned>(named < 0 ? named + rank : named);
}

LogicalResult SharedOp::verify() {
  auto view = dyn_cast<ViewType>(getType());
  if (!view && getNumOperands() != 2)
    return emitOpError("needs a shape and an element type");
  if (view && (view != ViewType::dense(view.getElementType(), view.getShape(), Space::Shared) ||
               count(view.getShape(), ShapedType::kDynamic) != getNumOperands()))
    return emitOpError("gives a dense view of shared memory, and takes one extent for each '?'");
  return success();
}

std::string kern::whyNotCombinable(Combiner combiner, Type type) {
  Domain domain = combiner <= Combiner::Mul   ? Domain::Number
                  : combiner <= Combiner::Max ? Domain::Ordered
                                              : Domain::Bits;
  return inDomain(type, domain) ? ""
                                : llvm::formatv("cannot combine '{0}' by {1}", type, stringifyCombiner(combiner)).str();
}

LogicalResult kern::detail::verifyOperator(Operation *op, std::optional<Combiner> combiner, FlatSymbolRefAttr callee,
                                           ValueRange captures, SymbolTableCollection &symbols) {
  Type type = op->getResult(0).getType();
  bool isValue = !combiner && !callee;
  if ((combiner && (callee || !captures.empty())) || (isValue && (captures.size() != 1 || !isAuto(type))) ||
      (callee && isAuto(type)))
    return op->emitOpError("needs an operator: a name, a value if it is generic, or a function if it is concrete");
  if (std::string reason = combiner && !isAuto(type) ? whyNotCombinable(*combiner, type) : ""; !reason.empty())
    return op->emitOpError(reason);
  if (!callee)
    return success();
  auto function = symbols.lookupNearestSymbolFrom<FuncOp>(op, callee);
  SmallVector<Type> parameters(captures.getTypes());
  parameters.append(2, type);
  if (!function || function.isGeneric() || !equal(function.getBlock().getArgumentTypes(), parameters) ||
      function.getResults() != SmallVector<Type>{type})
    return op->emitOpError() << "needs " << callee << " to be a concrete function from (" << parameters << ") to "
                             << type;
  return success();
}

std::string kern::whyNotAtomic(AtomicAction action, ViewType view) {
  using enum AtomicAction;
  Type element = view.getElementType();
  if (!isNumber(element) || sizeOf(element) < 4)
    return "an atomic needs elements that are integers or floats of 32 or 64 bits";
  if (view.getSpace() != Space::Global && view.getSpace() != Space::Shared)
    return "an atomic needs global or shared memory; no other thread sees this, so a plain access will do";
  if (view.getAlignment() < sizeOf(element))
    return "an atomic needs elements whose addresses are multiples of their size, which a packed struct's may not be";
  if (isFloat(element) && is_contained({And, Or, Xor}, action))
    return "a bitwise atomic needs integers";
  return {};
}

template <typename Op>
static LogicalResult verifyElement(Op op) {
  auto view = dyn_cast<ViewType>(op.getView().getType());
  if (view && op.getIndices().size() != view.getRank())
    return op.emitOpError() << "has " << op.getIndices().size() << " indices, but the view has " << view.getRank()
                            << " axes";
  return success();
}

LogicalResult AtomicOp::verify() {
  size_t count = getAction() == AtomicAction::CompareExchange ? 2 : getAction() != AtomicAction::Load;
  if (getValues().size() != count)
    return emitOpError() << stringifyAtomicAction(getAction()) << " takes " << count << " values";
  auto view = dyn_cast<ViewType>(getView().getType());
  if (!getOptions().empty() && (view || getOptions().size() != 2))
    return emitOpError("takes two options, the order and the scope, and only in a generic function");
  if (view && getAction() == AtomicAction::Update)
    return emitOpError("update stands in generic functions alone; write a loop around compare_exchange");
  if (std::string reason = view ? whyNotAtomic(getAction(), view) : ""; !reason.empty())
    return emitError(reason);
  return verifyElement(*this);
}

LogicalResult WindowOp::verify() {
  auto view = dyn_cast<ViewType>(getView().getType());
  if (!view)
    return getCount() ? success() : LogicalResult(emitOpError("needs a count"));
  ViewType inferred = isWindow(getType()) ? windowType(view, cast<ViewType>(getType()).getShape()[0]) : ViewType();
  if (getCount() || !inferred || !inferred.isSubtypeOf(cast<ViewType>(getType())))
    return emitOpError() << "cannot give " << getType() << " from " << view;
  return verifyElement(*this);
}

LogicalResult StoreVectorOp::verify() {
  auto view = dyn_cast<ViewType>(getView().getType());
  if (view && view.getSpace() == Space::Constant)
    return emitOpError("cannot write to constant memory");
  return success();
}

LogicalResult CopyAsyncOp::verify() {
  auto source = dyn_cast<ViewType>(getSource().getType());
  auto target = dyn_cast<ViewType>(getTarget().getType());
  if (!source && !target)
    return success();
  if (!source || !target || source.getSpace() != Space::Global || target.getSpace() != Space::Shared ||
      elementsLike(source) != elementsLike(target))
    return emitOpError("copies from global to shared memory, with one element type and one length");
  return success();
}

LogicalResult PrefetchOp::verify() { return verifyElement(*this); }
