// --kern-inline.
#include "kern/Dialect/Ops.h"
#include "kern/Transforms/Passes.h"

#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace kern;

namespace {

constexpr int64_t kMaxOps = 1'000'000;

class Inliner {
public:
  explicit Inliner(ModuleOp module) : symbols(module) {}

  /// The number of ops that `routine` will have. Counting first keeps an exponential call tree from being built.
  FailureOr<int64_t> measure(Operation *routine) {
    auto [entry, isNew] = sizes.try_emplace(routine, -1);
    if (!isNew)
      return entry->second >= 0 ? FailureOr<int64_t>(entry->second) : routine->emitError("the function calls itself");
    int64_t size = 0;
    WalkResult walk = routine->walk([&](Operation *op) -> WalkResult {
      auto call = dyn_cast<CallOp>(op);
      FailureOr<int64_t> own = call ? measure(calleeOf(call)) : FailureOr<int64_t>(1);
      if (failed(own))
        return WalkResult::interrupt();
      size += *own;
      if (size > kMaxOps)
        return op->emitError() << "with its calls inlined, the kernel has more than " << kMaxOps << " ops";
      return WalkResult::advance();
    });
    if (walk.wasInterrupted())
      return failure();
    return sizes[routine] = size;
  }

  void expand(Operation *routine) {
    SmallVector<CallOp> calls;
    routine->walk([&](CallOp call) { calls.push_back(call); });
    while (!calls.empty()) {
      CallOp call = calls.pop_back_val();
      FuncOp callee = calleeOf(call);
      if (staysOutOfLine(callee))
        continue;
      OpBuilder builder(call);
      IRMapping mapping;
      mapping.map(callee.getBlock().getArguments(), call.getArguments());
      for (Operation &op : callee.getBlock().without_terminator()) {
        builder.clone(op, mapping)->walk([&](Operation *copy) {
          // Only ops that can be the subject of a message need the chain of calls.
          if (isa<AsmOp, ExternOp>(copy) || copy->hasTrait<NeedsGroups>() ||
              (copy->getNumRegions() == 0 && !isPure(copy)))
            copy->setLoc(CallSiteLoc::get(copy->getLoc(), call.getLoc()));
          if (auto inner = dyn_cast<CallOp>(copy))
            calls.push_back(inner);
        });
      }
      for (auto [result, returned] : zip_equal(call.getResults(), callee.getBlock().back().getOperands()))
        result.replaceAllUsesWith(mapping.lookup(returned));
      call.erase();
    }
  }

  bool staysOutOfLine(FuncOp function) {
    return function.getOutline() && all_of(function.getBlock().getArgumentTypes(), isScalar) &&
           all_of(function.getResults(), isScalar) && isSelfContained(function);
  }

private:
  FuncOp calleeOf(CallOp call) { return symbols.lookup<FuncOp>(call.getCallee()); }

  /// Whether it needs nothing of the kernel's: no stream to report to, and no local memory.
  bool isSelfContained(FuncOp function) {
    if (auto known = selfContained.find(function); known != selfContained.end())
      return known->second;
    auto visit = [&](Operation *op) {
      auto checked = dyn_cast<CheckedOpInterface>(op);
      auto call = dyn_cast<CallOp>(op);
      bool needsKernel = isa<AssertOp, PrintOp, LocalOp, FenceOp>(op) || op->hasTrait<NeedsGroups>() ||
                         (checked && !checked.getUnchecked()) || (call && !isSelfContained(calleeOf(call)));
      return needsKernel ? WalkResult::interrupt() : WalkResult::advance();
    };
    bool result = !function.walk(visit).wasInterrupted();
    return selfContained[function] = result;
  }

  SymbolTable symbols;
  DenseMap<Operation *, int64_t> sizes;
  DenseMap<Operation *, bool> selfContained;
};

} // namespace

LogicalResult kern::inlineCalls(ModuleOp module) {
  if (failed(requireConcrete(module, "--kern-inline")))
    return failure();
  Inliner inliner(module);
  for (Operation &routine : *module.getBody())
    if (failed(inliner.measure(&routine)))
      return failure();
  for (Operation &routine : *module.getBody())
    if (auto function = dyn_cast<FuncOp>(routine); !function || inliner.staysOutOfLine(function))
      inliner.expand(&routine);
  eraseDeadFunctions(module);
  return success();
}

void kern::eraseDeadFunctions(ModuleOp module) {
  SymbolTable symbols(module);
  DenseSet<Operation *> reached;
  SmallVector<Operation *> pending;
  Block &body = *module.getBody();
  auto isOptional = [](Operation &op) {
    auto kernel = dyn_cast<KernelOp>(op);
    return isa<FuncOp>(op) || (kernel && kernel.getInternal());
  };
  for (Operation &op : body)
    if (!isOptional(op))
      pending.push_back(&op);
  while (!pending.empty()) {
    pending.pop_back_val()->walk([&](Operation *op) {
      auto launch = dyn_cast<LaunchOp>(op);
      StringAttr name = launch ? launch.getKernelAttr().getAttr() : calleeOf(op);
      if (name && reached.insert(symbols.lookup(name)).second)
        pending.push_back(symbols.lookup(name));
    });
  }
  for (Operation &op : make_early_inc_range(body))
    if (isOptional(op) && !reached.contains(&op))
      op.erase();
}
