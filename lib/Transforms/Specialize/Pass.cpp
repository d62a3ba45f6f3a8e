// --kern-specialize.
#include "Specializer.h"
#include "kern/Transforms/Passes.h"

using namespace mlir;
using namespace kern;

/// Warns of the first op that computes in f64, in the kernel or else in what it calls.
static void warnOfF64(Operation *kernel, const SymbolTable &symbols) {
  // With each routine goes the place that stands for those of its ops that have none.
  llvm::MapVector<Operation *, Location> routines;
  routines.insert({kernel, kernel->getLoc()});
  for (size_t next = 0; next < routines.size(); ++next) {
    auto [routine, called] = routines.begin()[next];
    auto visit = [&](Operation *op) {
      Location place = isa<UnknownLoc>(op->getLoc()) ? called : op->getLoc();
      if (auto call = dyn_cast<CallOp>(op))
        routines.insert({symbols.lookup(call.getCallee()), place});
      if (!isa<NumericOpInterface, CmpOp>(op) || !op->getOperand(0).getType().isF64())
        return WalkResult::advance();
      emitWarning(place) << "this is computed in f64, which '" << sourceName(SymbolTable::getSymbolName(kernel))
                         << "' does not ask for, and which is slow on most GPUs; cast an operand to f32 or f64";
      return WalkResult::interrupt();
    };
    if (routine->walk(visit).wasInterrupted())
      return;
  }
}

LogicalResult kern::specialize(ModuleOp module) {
  // The sources move out, so that what is made from them can have their names.
  OwningOpRef<ModuleOp> sources = ModuleOp::create(module.getLoc());
  SmallVector<RoutineOpInterface> concrete;
  for (Operation &op : make_early_inc_range(*module.getBody())) {
    auto routine = dyn_cast<RoutineOpInterface>(op);
    if (!routine && !isa<InstanceOp, RemapOp, ClassOp>(op))
      return op.emitOpError(
          "cannot stand in a module, which holds kern.kernel, func, program, instance, remap and class; "
          "--kern-import-upstream takes gpu.module and func.func");
    if (routine && !routine.isGeneric() && !isa<FuncOp>(op))
      concrete.push_back(routine);
    else
      op.moveBefore(sources->getBody(), sources->getBody()->end());
  }

  SymbolTable symbols(*sources);
  Specializer engine(
      module, targetOf(module), [&](StringAttr name) { return symbols.lookup<FuncOp>(name); },
      /*isLibrary=*/false);
  for (RemapOp rule : sources->getOps<RemapOp>())
    engine.addRule(rule);
  for (ClassOp owner : sources->getOps<ClassOp>())
    engine.addClass(owner);
  SmallVector<StringAttr> withoutF64;
  for (InstanceOp instance : sources->getOps<InstanceOp>()) {
    if (failed(engine.instantiate(instance, symbols.lookup<RoutineOpInterface>(instance.getKernel()))))
      return failure();
    if (!engine.namesF64)
      withoutF64.push_back(instance.getSymNameAttr());
  }
  for (RoutineOpInterface routine : concrete) {
    auto kernel = dyn_cast<KernelOp>(*routine);
    if (failed(engine.adopt(routine, {.fast = kernel && kernel.getFastMath()})))
      return failure();
  }
  eraseDeadFunctions(module);
  if (failed(simplify(module)))
    return failure();
  eraseDeadFunctions(module);
  SymbolTable made(module);
  for (StringAttr kernel : withoutF64)
    warnOfF64(made.lookup(kernel), made);
  return success();
}

LogicalResult kern::requireConcrete(ModuleOp module, StringRef pass) {
  for (Operation &op : *module.getBody())
    if (auto routine = dyn_cast<RoutineOpInterface>(op); !routine || routine.isGeneric())
      return op.emitError() << pass << " takes concrete kern IR; run --kern-specialize first";
  return success();
}
