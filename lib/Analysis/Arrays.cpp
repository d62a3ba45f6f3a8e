#include "kern/Analysis/Arrays.h"

#include "kern/ABI/Launch.h"
#include "kern/Analysis/Flow.h"
#include "kern/Dialect/LowLevel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern {

static uint32_t countWords(TypeRange types) {
  uint32_t count = 0;
  for (Type type : types)
    count += low::countWords(type);
  return count;
}

static uint32_t firstWordOf(Type aggregate, unsigned position) {
  return countWords(ArrayRef<Type>(itemTypes(aggregate)).take_front(position));
}

uint32_t countLaunchWords(KernelOp kernel) { return kStreamWordCount + countWords(ValueRange(kernel.getParameters())); }

SmallVector<uint32_t> findWrittenViews(KernelOp kernel) {
  // Each is a value, and the word within it at which a written view starts.
  SetVector<std::pair<Value, uint32_t>> views;
  kernel.walk([&](Operation *op) {
    TypeSwitch<Operation *>(op)
        .Case<StoreOp, StoreVectorOp>([&](auto store) { views.insert({store.getView(), 0}); })
        .Case([&](AtomicOp atomic) {
          if (atomic.getAction() != AtomicAction::Load)
            views.insert({atomic.getView(), 0});
        });
  });

  SmallVector<uint32_t> written;
  for (size_t next = 0; next < views.size(); ++next) {
    auto [value, word] = views[next];
    Operation *op = value.getDefiningOp();
    auto reach = [&](Value part, uint32_t first) {
      bool holdsIt = word >= first && word < first + low::countWords(part.getType());
      if (holdsIt)
        views.insert({part, word - first});
      return holdsIt;
    };
    if (auto parameter = dyn_cast<BlockArgument>(value); parameter && parameter.getOwner() == &kernel.getBlock()) {
      ValueRange before = kernel.getParameters().take_front(parameter.getArgNumber() - kernel.getIndexCount());
      written.push_back(kStreamWordCount + countWords(before) + word);
    } else if (!op || op->getNumRegions() > 0) {
      for (OpOperand *operand : incomingOperands(value))
        reach(operand->get(), 0);
    } else if (auto get = dyn_cast<GetOp>(op)) {
      views.insert({get.getAggregate(), firstWordOf(get.getAggregate().getType(), get.getPosition()) + word});
    } else if (auto set = dyn_cast<SetOp>(op)) {
      if (!reach(set.getValue(), firstWordOf(set.getType(), set.getPosition())))
        reach(set.getAggregate(), 0);
    } else if (isa<MakeOp>(op)) {
      for (uint32_t first = 0; Value item : op->getOperands())
        reach(item, std::exchange(first, first + low::countWords(item.getType())));
    } else {
      for (Value operand : op->getOperands())
        if (isa<ViewType>(operand.getType()) || isAggregate(operand.getType()))
          reach(operand, 0);
    }
  }
  return written;
}

static int64_t bytesOf(LocalOp op) {
  auto type = cast<ViewType>(op.getType());
  return ShapedType::getNumElements(type.getShape()) * sizeOf(type.getElementType());
}

int64_t paddedBytesOf(LocalOp local) { return static_cast<int64_t>(llvm::alignTo(bytesOf(local), kLocalAlignment)); }

/// Whether the array may be chosen among others at run time. It is an error if it outlives its loop's iteration, since
/// the next one reuses its memory.
static FailureOr<bool> meetsOtherArrays(LocalOp local) {
  bool meets = false;
  SetVector<Value> aliases;
  aliases.insert(local);
  for (size_t next = 0; next < aliases.size(); ++next) {
    for (OpOperand &use : aliases[next].getUses()) {
      Operation *user = use.getOwner();
      SmallVector<Value, 2> copies = outgoingValues(use);
      if (Operation *loop = user->getParentOp();
          isa<scf::YieldOp>(user) && !isa<scf::IfOp>(loop) && loop->isAncestor(local))
        return local.emitError("a local array that is made in a loop cannot be kept for a later iteration, or for "
                               "after the loop; make it before the loop");
      meets |= !copies.empty() || isa<WhereOp>(user);
      aliases.insert_range(copies);
      if (user->getNumRegions() == 0)
        aliases.insert_range(make_filter_range(user->getResults(), [](Value result) {
          return isValueType(result.getType()) && !isStorable(result.getType());
        }));
    }
  }
  return meets;
}

FailureOr<DenseSet<Operation *>> checkLocalArrays(KernelOp kernel) {
  TargetDescription target = targetOf(kernel);
  auto room = static_cast<int64_t>(target.localBytes);
  DenseSet<Operation *> chosen;
  WalkResult walk = kernel.walk([&](LocalOp op) -> WalkResult {
    if (bytesOf(op) > room)
      return op.emitError() << "this local array takes " << bytesOf(op) << " bytes, but " << room << " are left of the "
                            << target.localBytes << " that a thread has on " << target.architecture;
    room -= paddedBytesOf(op);
    FailureOr<bool> meets = meetsOtherArrays(op);
    if (meets.value_or(false))
      chosen.insert(op);
    return LogicalResult(meets);
  });
  if (walk.wasInterrupted())
    return failure();
  return chosen;
}

} // namespace kern
