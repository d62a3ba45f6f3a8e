// --kern-expand-algorithms. What is left of a kernel's groups afterwards is primitive: thread_id, group_id and
// group_count with an axis from 0; warp.id and warp.lane; shared; the barriers; group.count, warp.ballot, warp.match
// and the shuffles; and the atomics and the warp.reduce that the target has instructions for.
#include "../Specialize/Interpreter.h"
#include "../Specialize/LibraryCache.h"
#include "Operators.h"
#include "Programs.h"
#include "kern/Dialect/ViewTypes.h"
#include "kern/Transforms/Passes.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace kern;

static bool needsDefinition(Operation *op, const TargetDescription &target) {
  if (auto atomic = dyn_cast<AtomicOp>(op); atomic && isFloat(atomic.getType())) {
    using enum AtomicAction;
    return (is_contained({Add, Sub}, atomic.getAction()) && !target.supports("float_atomic_add")) ||
           (is_contained({Min, Max}, atomic.getAction()) && !target.supports("float_atomic_min_max"));
  }
  if (auto reduce = dyn_cast<WarpReduceOp>(op))
    return !target.supports("warp_reduce") || !reduce.getType().isInteger(32) ||
           reduce.getCombiner().value_or(Combiner::Mul) == Combiner::Mul;
  return isa<GroupAllOp, GroupAnyOp, GroupBroadcastOp, GroupReduceOp, GroupScanOp, WarpAllOp, WarpAnyOp, WarpScanOp>(
      op);
}

namespace {

/// Replaces one op of a kernel by a call of the library.
class Expander {
public:
  Expander(Specializer &engine, KernelOp kernel, Operation *op)
      : op(op), builder(op), shape(kernel.getGroupShapeAttr()),
        interpreter(engine, {.groupShape = shape}, builder, op->getLoc()) {}

  LogicalResult run() {
    return TypeSwitch<Operation *, LogicalResult>(op)
        .Case([&](AtomicOp atomic) { return expandAtomic(atomic); })
        .Case<GroupReduceOp, WarpReduceOp>([&](auto reduce) {
          return call({operand(0), operatorOf(reduce), threads(), literal(builder.getBoolAttr(!reduce.getCallee()))});
        })
        .Case<GroupScanOp, WarpScanOp>([&](auto scan) -> LogicalResult {
          Abstract identity = Abstract::ofKind(Abstract::Kind::None);
          if (scan.getExclusive() && scan.getIdentity())
            identity = interpreter.known(scan.getIdentity());
          else if (scan.getExclusive() && scan.getCombiner())
            identity = Abstract::ofConstant(identityOf(*scan.getCombiner(), scan.getType()));
          else if (scan.getExclusive())
            return scan.emitError("an exclusive scan with an operator of your own needs its identity");
          return call({operand(0), operatorOf(scan), threads(), identity});
        })
        .Case([&](GroupBroadcastOp broadcast) {
          bool isFixed = matchPattern(broadcast.getSource(), m_Constant());
          return call({operand(0), operand(1), threads(), literal(builder.getBoolAttr(isFixed))});
        })
        .Default([&](Operation *) { return call(operand(0)); });
  }

private:
  Abstract operand(unsigned position) { return interpreter.known(op->getOperand(position)); }
  static Abstract literal(Attribute value) { return Abstract::ofLiteral(value); }
  Abstract function(const Twine &name) { return libraryFunction(builder.getContext(), name); }
  Abstract threads() {
    int64_t count = ShapedType::getNumElements(shape.asArrayRef());
    return Abstract::ofConstant(builder.getIntegerAttr(indexType(builder.getContext()), count));
  }

  template <typename Op>
  Abstract operatorOf(Op combining) {
    if (combining.getCombiner())
      return functionOf(*combining.getCombiner(), builder.getContext());
    std::vector<Abstract> captures;
    for (Value capture : combining.getCaptures())
      captures.push_back(interpreter.known(capture));
    return Abstract::ofItems(Abstract::Kind::Function, std::move(captures), calleeOf(op));
  }

  /// The library is not checked, so the element is found first.
  LogicalResult expandAtomic(AtomicOp atomic) {
    Value cell = atomic.getView();
    for (Value index : atomic.getIndices())
      cell = SubviewOp::create(builder, op->getLoc(), subviewType(cast<ViewType>(cell.getType()), 0), cell, index,
                               uint64_t{0}, atomic.getUnchecked());
    return call({interpreter.known(cell), function("combiners.by_" + stringifyAtomicAction(atomic.getAction())),
                 interpreter.known(atomic.getValues()[0]),
                 literal(builder.getStringAttr(stringifyOrder(atomic.getOrder()))),
                 literal(builder.getStringAttr(stringifyScope(atomic.getScope())))});
  }

  /// kern.warp.scan is defined by `collectives.warp_scan`, and so on.
  LogicalResult call(ArrayRef<Abstract> arguments) {
    std::string name = op->getName().stripDialect().str();
    llvm::replace(name, '.', '_');
    KERN_TRY(result,
             interpreter.apply(function(isa<AtomicOp>(op) ? "atomics.combine" : "collectives." + name), arguments));
    KERN_TRY(value, interpreter.valueAs(result, op->getResult(0).getType()));
    op->getResult(0).replaceAllUsesWith(value);
    op->erase();
    return success();
  }

  Operation *op;
  OpBuilder builder;
  DenseI64ArrayAttr shape;
  Interpreter interpreter;
};

} // namespace

/// Names the axis from 0, and spells out what follows from the group's shape.
static LogicalResult resolvePosition(Operation *op, const GroupLayout &layout) {
  OpBuilder builder(op);
  Location loc = op->getLoc();
  auto number = [&](int64_t value) -> Value {
    return ConstantOp::create(builder, loc, builder.getIntegerAttr(indexType(op->getContext()), value));
  };
  Value value;
  if (isa<WarpSizeOp, WarpCountOp>(op)) {
    value = number(isa<WarpSizeOp>(op) ? layout.warpSize : layout.warps);
  } else if (isa<ThreadIdOp, GroupIdOp, GroupSizeOp, GroupCountOp, GlobalIdOp>(op)) {
    auto named = op->getAttrOfType<IntegerAttr>("axis");
    KERN_TRY(axis, resolveAxis(named ? std::optional(named.getSInt()) : std::nullopt, std::ssize(layout.shape),
                               [&] { return op->emitError(); }));
    op->setAttr("axis", builder.getIntegerAttr(indexType(op->getContext()), axis));
    if (isa<GroupSizeOp, GlobalIdOp>(op))
      value = number(layout.shape[axis]);
    if (isa<GlobalIdOp>(op))
      value = AddOp::create(builder, loc, MulOp::create(builder, loc, GroupIdOp::create(builder, loc, axis), value),
                            ThreadIdOp::create(builder, loc, axis));
  }
  if (value) {
    op->getResult(0).replaceAllUsesWith(value);
    op->erase();
  }
  return success();
}

/// Gives whether it made any call.
static FailureOr<bool> expandKernel(KernelOp kernel, Specializer &engine) {
  if (kernel.hasGroups() && failed(requireGroupFits(kernel.getLoc(), kernel.getGroupShapeAttr(), engine.target)))
    return failure();
  bool called = false;
  WalkResult walk = kernel.walk([&](Operation *op) -> WalkResult {
    if (op->hasTrait<NeedsGroups>() && !kernel.hasGroups())
      return op->emitOpError("needs a kernel with explicit groups");
    if (needsDefinition(op, engine.target)) {
      called = true;
      return Expander(engine, kernel, op).run();
    }
    if (op->hasTrait<NeedsGroups>())
      return resolvePosition(op, GroupLayout(kernel.getGroupShapeAttr().asArrayRef(), engine.target));
    return WalkResult::advance();
  });
  return walk.wasInterrupted() ? FailureOr<bool>(failure()) : called;
}

LogicalResult kern::expandAlgorithms(ModuleOp module) {
  if (failed(requireConcrete(module, "--kern-expand-algorithms")))
    return failure();
  TargetDescription target = targetOf(module);
  auto visit = [&](Operation *op) {
    auto kernel = dyn_cast<KernelOp>(op);
    bool counts = (kernel && kernel.hasGroups()) || op->hasTrait<NeedsGroups>() || isa<AlgorithmOpInterface>(op) ||
                  needsDefinition(op, target);
    return counts ? WalkResult::interrupt() : WalkResult::advance();
  };
  if (!module.walk(visit).wasInterrupted())
    return success();

  // The code depends on the kernel's shape, and each call has shared arrays of its own, so calls are inlined first. A
  // group's definitions use a warp's, and an operator may use either; one that needs itself would never end.
  constexpr int kMostRounds = 16;
  LibraryCache cache(module.getContext());
  for (int round = 0; round < kMostRounds; ++round) {
    if (failed(inlineCalls(module)))
      return failure();
    SymbolTable symbols(module);
    for (FuncOp function : module.getOps<FuncOp>())
      if (cache.findFunction(function.getName()) && failed(symbols.rename(function, function.getName().str() + "$own")))
        return failure();
    // The module's functions include those that the engine makes.
    std::function<FuncOp(StringAttr)> lookup;
    Specializer engine(module, target, std::ref(lookup), /*isLibrary=*/true);
    lookup = [&](StringAttr name) {
      FuncOp function = cache.findFunction(name);
      return function ? function : engine.findMade(name);
    };
    bool called = false;
    for (KernelOp kernel : module.getOps<KernelOp>()) {
      KERN_TRY(expanded, expandKernel(kernel, engine));
      called |= expanded;
    }
    SmallVector<AlgorithmOpInterface> algorithms;
    for (ProgramOp program : module.getOps<ProgramOp>())
      program.walk([&](AlgorithmOpInterface op) { algorithms.push_back(op); });
    if (any_of(algorithms, [&](AlgorithmOpInterface op) { return failed(expandInProgram(op, engine)); }))
      return failure();
    called |= !algorithms.empty();
    if (!called)
      return failure(cache.broken);
  }
  return module.emitError("the operator of a reduce or scan uses collectives that are nested too deeply");
}
