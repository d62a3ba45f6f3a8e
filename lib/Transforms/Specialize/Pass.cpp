// --kern-specialize.
#include "Specializer.h"
#include "kern/Transforms/Passes.h"

using namespace mlir;

LogicalResult kern::specialize(ModuleOp module) {
  // The sources move out, so that what is made from them can have their names.
  OwningOpRef<ModuleOp> sources = ModuleOp::create(module.getLoc());
  SmallVector<RoutineOpInterface> concrete;
  for (Operation &op : make_early_inc_range(*module.getBody())) {
    auto routine = dyn_cast<RoutineOpInterface>(op);
    if (!routine && !isa<InstanceOp, RemapOp>(op))
      return op.emitOpError("cannot stand in a module, which holds kern.kernel, func, program, instance and remap");
    if (routine && !routine.isGeneric() && !isa<FuncOp>(op))
      concrete.push_back(routine);
    else
      op.moveBefore(sources->getBody(), sources->getBody()->end());
  }

  SymbolTable symbols(*sources);
  Specializer engine(module, targetOf(module), [&](StringAttr name) { return symbols.lookup<FuncOp>(name); },
                     /*isLibrary=*/false);
  for (RemapOp rule : sources->getOps<RemapOp>())
    engine.addRule(rule);
  for (InstanceOp instance : sources->getOps<InstanceOp>())
    if (failed(engine.instantiate(instance, symbols.lookup<KernelOp>(instance.getKernel()))))
      return failure();
  for (RoutineOpInterface routine : concrete) {
    auto kernel = dyn_cast<KernelOp>(*routine);
    if (kernel && failed(engine.adopt(routine, {.fast = kernel.getFastMath()})))
      return failure();
  }
  if (failed(simplify(module)))
    return failure();
  eraseDeadFunctions(module);
  return success();
}

LogicalResult kern::requireConcrete(ModuleOp module, StringRef pass) {
  for (Operation &op : *module.getBody())
    if (auto routine = dyn_cast<RoutineOpInterface>(op); !routine || routine.isGeneric())
      return op.emitError() << pass << " takes concrete kern IR; run --kern-specialize first";
  return success();
}
