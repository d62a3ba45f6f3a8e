// --kern-insert-checks.
#include "Convergence.h"
#include "FastPredicate.h"
#include "kern/Analysis/Flow.h"
#include "kern/Transforms/Entry.h"
#include "kern/Transforms/Passes.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kern;

namespace {

/// Puts the asserts of one routine in front of the ops that need them.
class Checker {
public:
  /// `predicate` is that of a fast variant, and null otherwise.
  Checker(Operation *routine, FastPredicate *predicate)
      : build(OpBuilder(routine), routine->getLoc()), predicate(predicate) {}

  void check(CheckedOpInterface op) {
    build.builder.setInsertionPoint(op);
    build.loc = op.getLoc();
    TypeSwitch<Operation *>(op)
        .Case<LoadOp, StoreOp, AtomicOp, WindowOp>([&](auto access) {
          for (auto [axis, index] : enumerate(access.getIndices()))
            checkIndex(op, access.getView(), axis, index);
          if (auto window = dyn_cast<WindowOp>(*op)) {
            Value more = build.number(cast<ViewType>(window.getType()).getShape()[0] - 1);
            checkIndex(op, window.getView(), window.getIndices().size() - 1,
                       build.make<AddOp>(window.getIndices().back(), more));
          }
        })
        .Case([&](SubviewOp subview) { checkIndex(op, subview.getView(), subview.getAxis(), subview.getIndex()); })
        .Case([&](SliceOp slice) {
          if (Value step = slice.getStep())
            require(build.make<CmpOp>(Predicate::Ne, step, build.number(0)), "the step of a slice cannot be 0");
        })
        .Case([&](ReshapeOp reshape) { checkReshape(reshape); })
        .Case([&](ReinterpretOp reinterpret) { checkReinterpret(reinterpret); });
  }

private:
  void require(Value condition, StringRef message, ValueRange values = {}) {
    if (!matchPattern(condition, m_One()))
      AssertOp::create(build.builder, build.loc, condition, message, values, /*bounds=*/true);
  }

  void checkIndex(Operation *access, Value view, uint64_t axis, Value index) {
    // An earlier check of the same index has ended the thread if it failed.
    Block *&earlier = checked[{view, axis, index}];
    if (earlier && earlier->findAncestorOpInBlock(*access))
      return;
    earlier = access->getBlock();
    Value extent = build.extent(view, axis);
    if (predicate && predicate->assumeInBounds(access, index, extent))
      return;
    std::string place = cast<ViewType>(view.getType()).getRank() > 1 ? "axis " + std::to_string(axis) + " of " : "";
    require(build.less(build.asUnsigned(index), build.asUnsigned(extent)),
            "index {} is out of bounds for " + place + "length {}", {index, extent});
  }

  void checkReshape(ReshapeOp op) {
    Value view = op.getView();
    auto type = cast<ViewType>(view.getType());
    Value zero = build.number(0);
    Value one = build.number(1);

    // An axis of one element may have any stride, so the spacing is that of the last longer axis.
    Value size = one;
    Value spacing = zero;
    Value even = build.boolean(true);
    for (unsigned axis = type.getRank(); axis-- > 0;) {
      Value extent = build.extent(view, axis);
      Value stride = build.stride(view, axis);
      spacing = build.make<WhereOp>(build.equal(size, one), stride, spacing);
      even = build.both(even,
                        build.either(build.equal(extent, one), build.equal(stride, build.make<MulOp>(spacing, size))));
      size = build.make<MulOp>(size, extent);
    }
    if (!type.isContiguous() && type.getRank() > 1)
      require(build.either(even, build.equal(size, zero)),
              "cannot reshape a view whose elements are not evenly spaced");

    Value product = one;
    for (Value extent : op.getExtents()) {
      Value next = build.make<MulOp>(product, extent);
      Value fits =
          build.both(build.equal(build.make<MulHiOp>(product, extent), zero), build.less(build.number(-1), next));
      require(build.both(fits, build.less(build.number(-1), extent)), "cannot reshape to an extent of {}", extent);
      product = next;
    }
    require(build.equal(product, size), "cannot reshape {} elements into {}", {size, product});
  }

  void checkReinterpret(ReinterpretOp op) {
    auto type = cast<ViewType>(op.getView().getType());
    int64_t from = sizeOf(type.getElementType());
    int64_t to = sizeOf(elementLike(op.getType()));
    if (from == to)
      return;
    Value extent = build.extent(op.getView(), type.getRank() - 1);
    Value dense = build.equal(build.stride(op.getView(), type.getRank() - 1), build.number(from));
    require(build.either(dense, build.less(extent, build.number(2))),
            "cannot change the element size of a view whose last axis is not dense");
    Value bytes = build.make<MulOp>(extent, build.number(from));
    require(build.divides(to, bytes), "cannot view {} bytes as elements of {} bytes", {bytes, build.number(to)});
  }

  Arithmetic build;
  FastPredicate *predicate;
  DenseMap<std::tuple<Value, uint64_t, Value>, Block *> checked;
};

} // namespace

/// Afterwards every op of the routine is `unchecked`, so that it can be deleted if unused, and is not checked twice.
static void checkRoutine(Operation *routine, bool enabled, FastPredicate *predicate) {
  Checker checker(routine, predicate);
  routine->walk([&](Operation *op) {
    if (auto checked = dyn_cast<CheckedOpInterface>(op)) {
      if (enabled && !checked.getUnchecked())
        checker.check(checked);
      checked.setUnchecked(true);
    } else if (auto assertion = dyn_cast<AssertOp>(op); assertion && assertion.getBounds() && !enabled) {
      assertion.erase();
    }
  });
}

using Launches = DenseMap<Attribute, SmallVector<LaunchOp>>;

/// A weak argument arrives as f64. If kernels only ever narrow it, the host can do that, and the device needs no f64.
static void narrowFloatParameter(BlockArgument parameter, const Launches &launches, const SymbolTable &symbols) {
  SetVector<Value> copies;
  copies.insert(parameter);
  Type type;
  for (size_t next = 0; next < copies.size(); ++next) {
    for (OpOperand &use : copies[next].getUses()) {
      if (auto launch = dyn_cast<LaunchOp>(use.getOwner())) {
        auto kernel = symbols.lookup<KernelOp>(launch.getKernel());
        auto passesIt = [&](LaunchOp other) { return other->getOperand(use.getOperandNumber()) == parameter; };
        if (!all_of(launches.lookup(kernel.getSymNameAttr()), passesIt) || !kernel.getInternal())
          return;
        copies.insert(kernel.getParameters()[use.getOperandNumber() - launch.getExtents().size()]);
        continue;
      }
      auto narrowing = dyn_cast<CastOp>(use.getOwner());
      if (!narrowing || !isFloat(narrowing.getType()) || (type && type != narrowing.getType()))
        return;
      type = narrowing.getType();
    }
  }
  for (Value copy : copies)
    copy.setType(type ? type : copy.getType());
}

static bool hasWindows(Value view) {
  return any_of(view.getUsers(), [](Operation *user) {
    return isa<WindowOp>(user) || (isa<SubviewOp, SliceOp>(user) && hasWindows(user->getResult(0)));
  });
}

/// The parameters that a thread could access several elements of at once, if they were aligned.
static SmallVector<int64_t> findStreamedParameters(KernelOp kernel) {
  SmallVector<int64_t> positions;
  bool mayCoarsen = !kernel.hasGroups() && !hasLoops(kernel);
  auto streams = [&](Operation *user) {
    return mayCoarsen && isa<LoadOp, StoreOp>(user) && user->getOperands().back() == kernel.getIndices().back();
  };
  for (auto [position, parameter] : enumerate(kernel.getParameters())) {
    auto view = dyn_cast<ViewType>(parameter.getType());
    if (view && view.getRank() > 0 && view.getElementStrides().back() == 1 &&
        (hasWindows(parameter) || (isScalar(view.getElementType()) && any_of(parameter.getUsers(), streams))))
      positions.push_back(static_cast<int64_t>(position));
  }
  return positions;
}

/// Adds the fast variant beside `general`, and has their program choose between them.
static void splitVariants(KernelOp general, ProgramOp program, const TargetDescription &target, SymbolTable &symbols) {
  OpBuilder builder(general);
  auto fast = cast<KernelOp>(builder.clone(*general));
  fast.setVariant(Variant::Fast);
  fast.setSymName(program.getSymName().str() + "$fast");
  StringAttr symbol = symbols.insert(fast);

  auto launch = cast<LaunchOp>(program.getBlock().back().getPrevNode());
  FastPredicate predicate(fast, launch);
  if (SmallVector<int64_t> streamed = findStreamedParameters(fast); target.vectorAlignment > 1 && !streamed.empty()) {
    for (int64_t position : streamed)
      predicate.assumeAligned(fast.getParameters()[position], target.vectorAlignment);
    fast.setAligned(streamed);
  }
  checkRoutine(fast, !fast.getUnchecked(), &predicate);
  checkRoutine(general, !general.getUnchecked(), nullptr);

  builder.setInsertionPoint(launch);
  auto choice = scf::IfOp::create(builder, launch.getLoc(), predicate.condition(), /*withElseRegion=*/true);
  launch->moveBefore(choice.elseYield());
  cast<LaunchOp>(choice.getThenBodyBuilder().clone(*launch)).setKernel(symbol);
}

LogicalResult kern::insertChecks(ModuleOp module) {
  if (failed(requireConcrete(module, "--kern-insert-checks")))
    return failure();
  Launches launches;
  module.walk([&](LaunchOp launch) { launches[launch.getKernelAttr().getAttr()].push_back(launch); });
  for (FuncOp function : module.getOps<FuncOp>())
    checkRoutine(function, /*enabled=*/true, nullptr);

  SymbolTable symbols(module);
  for (auto routine : module.getOps<RoutineOpInterface>())
    for (BlockArgument parameter : routine.getBlock().getArguments())
      if (parameter.getType().isF64() && !isa<FuncOp>(routine) && !launches.contains(routine.getNameAttr()))
        narrowFloatParameter(parameter, launches, symbols);

  TargetDescription target = targetOf(module);
  for (KernelOp kernel : to_vector(module.getOps<KernelOp>())) {
    if (kernel.getVariant())
      continue;
    SmallVector<LaunchOp> users = launches.lookup(kernel.getSymNameAttr());
    if (kernel.hasGroups())
      insertVotes(kernel);
    FailureOr<ProgramOp> entry = makeEntry(kernel, symbols);
    if (failed(entry))
      return failure();
    ProgramOp program = *entry;
    splitVariants(kernel, program, target, symbols);
    inlineEntry(program, kernel, users, symbols);
  }
  return simplify(module);
}
