#include "Nesting.h"

#include "../Portable/Guard.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace kern::vulkan {
namespace {

/// Branches are flattened from the first depth on. The second leaves room for the returns, and for emulated atomics.
constexpr int kUsualDepth = 32;
constexpr int kMostDepth = 60;

class NestingLimiter {
public:
  explicit NestingLimiter(gpu::GPUModuleOp kernels) : symbols(kernels) {}

  /// Flattens a function, and gives its depth with that of the functions that it calls.
  int limit(Operation *function) {
    if (depths.try_emplace(function, 0).second) {
      limitWithin(function, kUsualDepth);
      int depth = depthOf(function) - 1;
      depths[function] = depth;
    }
    return depths[function];
  }

private:
  int depthOf(Operation *op) {
    if (auto call = dyn_cast<func::CallOp>(op))
      return limit(symbols.lookup(call.getCallee()));
    int depth = 0;
    for (Region &region : op->getRegions())
      for (Operation &inner : region.getOps())
        depth = std::max(depth, 1 + depthOf(&inner));
    return depth;
  }

  bool isTooDeep(Operation *op, int room) { return isa<scf::IfOp>(op) && depthOf(op) > std::max(room, 1); }

  void limitWithin(Operation *owner, int room) {
    for (Region &region : owner->getRegions())
      for (Operation *op : to_vector(make_pointer_range(region.getOps()))) {
        if (isTooDeep(op, room))
          flatten(cast<scf::IfOp>(op), Value(), room);
        else if (isa<scf::WhileOp>(op))
          limitWithin(op, room - 1);
      }
  }

  /// `active` says whether the branch is reached, and is null if it always is.
  void flatten(scf::IfOp choice, Value active, int room) {
    ImplicitLocOpBuilder builder(choice.getLoc(), choice);
    Value condition = choice.getCondition();
    std::array<Value, 2> sides = {
        condition, arith::XOrIOp::create(builder, condition, arith::ConstantIntOp::create(builder, 1, 1))};
    for (Value &holds : sides)
      holds = active ? arith::SelectOp::create(builder, active, holds, active) : holds;

    for (auto [region, holds] : zip_equal(choice->getRegions(), sides))
      for (Block &block : region) {
        SmallVector<Operation *> ops = to_vector(make_pointer_range(block.without_terminator()));
        for (Operation *op : ops) {
          op->moveBefore(choice);
          if (isa<scf::WhileOp>(op))
            limitWithin(op, room - 2);
        }
        for (ArrayRef<Operation *> rest = ops; !rest.empty();) {
          ArrayRef<Operation *> shallow = rest.take_until([&](Operation *op) { return isTooDeep(op, room - 1); });
          portable::guard(builder, shallow, [&] { return holds; });
          rest = rest.drop_front(shallow.size());
          if (!rest.empty())
            flatten(cast<scf::IfOp>(rest.consume_front()), holds, room);
        }
      }

    builder.setInsertionPoint(choice);
    for (auto [position, result] : llvm::enumerate(choice.getResults()))
      result.replaceAllUsesWith(arith::SelectOp::create(builder, condition, choice.thenYield().getOperand(position),
                                                        choice.elseYield().getOperand(position)));
    choice.erase();
  }

  SymbolTable symbols;
  DenseMap<Operation *, int> depths;
};

} // namespace

LogicalResult limitNesting(gpu::GPUModuleOp kernels) {
  NestingLimiter limiter(kernels);
  for (gpu::GPUFuncOp kernel : kernels.getOps<gpu::GPUFuncOp>())
    if (int depth = limiter.limit(kernel); depth > kMostDepth)
      return kernel.emitError() << "the kernel's loops, and the branches between them, nest " << depth
                                << " deep, but Vulkan takes " << kMostDepth << " at most";
  return success();
}

} // namespace kern::vulkan
