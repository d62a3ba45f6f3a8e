#include "Widener.h"

#include "kern/Dialect/LowLevel.h"
#include "kern/Transforms/Loops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;

namespace kern {

/// Gives the kernel its box in place of the words that it does not use, and gives the ops of its body.
static SmallVector<Operation *> prepare(gpu::GPUFuncOp kernel, unsigned rank) {
  kernel.getContext()->loadDialect<vector::VectorDialect>();
  // The widener then has one kind of loop to deal with.
  kernel.walk([](scf::ForOp loop) { rewriteAsWhile(loop, /*mayOverflow=*/false); });
  BitVector unused;
  for (BlockArgument argument : kernel.getArguments())
    unused.push_back(argument.use_empty());
  (void)kernel.eraseArguments(unused);
  for (unsigned count = 0; count < 2 * rank; ++count)
    (void)kernel.insertArgument(0, IntegerType::get(kernel.getContext(), 64), {}, kernel.getLoc());
  return to_vector(llvm::make_pointer_range(kernel.getBody().front().without_terminator()));
}

ThreadBody::ThreadBody(gpu::GPUFuncOp kernel)
    : kernel(kernel), axes(kernel->getAttrOfType<IntegerAttr>(low::kRank).getInt()), ops(prepare(kernel, axes)),
      analysis(kernel) {}

ThreadBody::~ThreadBody() {
  for (Operation *op : reverse(ops))
    if (op->use_empty())
      op->erase();
}

static void emitForThread(OpBuilder &builder, Operation *op, ValueRange index, IRMapping &mapping) {
  Operation *id = isa<arith::IndexCastOp>(op) ? op->getOperand(0).getDefiningOp() : nullptr;
  if (std::optional<size_t> dimension = dimensionOf(id))
    mapping.map(op->getResult(0), index[*dimension]);
  else if (!isa<MemLocalOp>(op) && !dimensionOf(op))
    builder.clone(*op, mapping);
}

void ThreadBody::emitThread(OpBuilder &builder, ValueRange index) {
  IRMapping mapping;
  for (Operation *op : ops)
    emitForThread(builder, op, index, mapping);
}

void ThreadBody::emitInterleaved(OpBuilder &builder, unsigned width, ValueRange index) {
  SmallVector<IRMapping> threads(width);
  SmallVector<SmallVector<Value>> indices(width, index);
  for (auto [number, own] : enumerate(indices))
    own[0] = builder.createOrFold<arith::AddIOp>(
        kernel.getLoc(), own[0], arith::ConstantIntOp::create(builder, kernel.getLoc(), own[0].getType(), number));

  for (Operation *op : ops) {
    if (!isa<MemLoadOp, MemStoreOp>(op)) {
      for (auto [own, mapping] : zip_equal(indices, threads))
        emitForThread(builder, op, own, mapping);
      continue;
    }
    auto store = dyn_cast<MemStoreOp>(op);
    Value root = store ? store.getRoot() : cast<MemLoadOp>(op).getRoot();
    Value offset = store ? store.getOffset() : cast<MemLoadOp>(op).getOffset();
    auto type = VectorType::get(width, (store ? store.getValue() : op->getResult(0)).getType());
    int64_t size = type.getElementTypeBitWidth() / 8;
    if (analysis.strideOf(offset) != size) {
      for (IRMapping &mapping : threads)
        builder.clone(*op, mapping);
      continue;
    }
    ImplicitLocOpBuilder at(op->getLoc(), builder);
    root = threads[0].lookupOrDefault(root);
    offset = threads[0].lookup(offset);
    if (store) {
      auto items = map_to_vector(threads, [&](IRMapping &own) { return own.lookupOrDefault(store.getValue()); });
      MemStoreOp::create(at, vector::FromElementsOp::create(at, type, items), root, offset, nullptr, size * width);
      continue;
    }
    Value items = MemLoadOp::create(at, type, root, offset, nullptr, size * width);
    for (auto [number, mapping] : enumerate(threads))
      mapping.map(op->getResult(0), vector::ExtractOp::create(at, items, static_cast<int64_t>(number)));
  }
}

void ThreadBody::emitGang(OpBuilder &builder, const GangShape &shape, ValueRange index, Value count, bool mostlyFull) {
  for (Operation *op : ops) {
    auto local = dyn_cast<MemLocalOp>(op);
    if (!local || gangLocals.contains(local))
      continue;
    OpBuilder top(local);
    gangLocals[local] =
        MemLocalOp::create(top, local.getLoc(), local.getType(), local.getSize() * shape.width, kCacheLine);
  }
  Widener(builder, kernel.getLoc(), shape, analysis, gangLocals).run(ops, index, count, mostlyFull);
}

} // namespace kern
