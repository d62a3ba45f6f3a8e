// --convert-kern-to-gpu: atomics, and the accesses that move a window or act early.
#include "Flattener.h"

#include "kern/Transforms/Choice.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using IntegerTest = arith::CmpIPredicate;

namespace kern {

void Flattener::convertAtomic(AtomicOp op) {
  using enum AtomicAction;
  View view = viewOf(op.getView());
  Type element = signless(op.getType());
  bool onBits = !is_contained({Add, Sub, Min, Max}, op.getAction());
  Type type = onBits ? builder.getIntegerType(element.getIntOrFloatBitWidth()) : element;
  auto as = [&](Type to, Value value) { return value.getType() == to ? value : make<arith::BitcastOp>(to, value); };
  Values values = map_to_vector<4>(op.getValues(), [&](Value value) { return as(type, scalar(value)); });
  if (op.getAction() == Sub)
    values[0] = isFloat(type) ? make<arith::NegFOp>(values[0]) : sub(integer(0, type), values[0]);

  bool acquiring = acquires(op.getOrder()) && op.getAction() != Store;
  bool releasing = releases(op.getOrder()) && op.getAction() != Load;
  Order order =
      acquiring ? (releasing ? Order::AcqRel : Order::Acquire) : (releasing ? Order::Release : Order::Relaxed);
  bool isShared = llvm::cast<ViewType>(op.getView().getType()).getSpace() == Space::Shared;
  Value old = MemAtomicOp::create(builder, loc, type, op.getAction() == Sub ? Add : op.getAction(), view.root,
                                  offsetOf(view, op.getIndices()), values, order,
                                  isShared && order == Order::Relaxed ? Scope::Group : op.getScope(),
                                  op.getType().isUnsignedInteger());
  define(op.getResult(), op.getAction() == Store ? scalar(op.getValues()[0]) : as(element, old));
}

/// A loop that waits on an atomic may be waiting for a thread that has failed, so it ends once any has.
void Flattener::pollForFailure(scf::WhileOp original, Block *body) {
  auto visit = [](AtomicOp atomic) { return atomic->use_empty() ? WalkResult::advance() : WalkResult::interrupt(); };
  if (!original.walk(visit).wasInterrupted())
    return;
  builder.setInsertionPointToStart(body);
  Value status = streamWord(kStatusWord);
  Value failed = MemAtomicOp::create(builder, loc, builder.getI32Type(), AtomicAction::Load, status,
                                     word(offsetof(StreamStatus, failed)), ValueRange(), Order::Relaxed, Scope::Device);
  builder.setInsertionPointToStart(scf::IfOp::create(builder, loc, test(IntegerTest::ne, failed, 0)).thenBlock());
  MemTrapOp::create(builder, loc, status, streamWord(kRecordWord), ValueRange());
}

/// The bytes that one instruction can move of a window, if it is dense and aligned. 0 if that gains nothing.
int64_t Flattener::chunkOf(Value window) {
  auto type = llvm::cast<ViewType>(window.getType());
  int64_t stride = type.getElementStrides()[0];
  if (target.vectorAlignment == 1 || (stride != 1 && !ShapedType::isDynamic(stride)) ||
      (type.getSpace() != Space::Global && type.getSpace() != Space::Shared))
    return 0;
  return static_cast<int64_t>(llvm::MinAlign(type.getShape()[0] * sizeOf(type.getElementType()), target.vectorBytes));
}

/// Runs `wide` if the windows are dense and start on multiples of `chunk`, and `plain` otherwise. Most such tests are
/// decided when the indices are narrowed.
Flattener::Values Flattener::ifAligned(ValueRange windows, int64_t chunk, function_ref<Values()> wide,
                                       function_ref<Values()> plain) {
  Value holds = integer(1, builder.getI1Type());
  for (Value window : windows) {
    auto type = llvm::cast<ViewType>(window.getType());
    View view = viewOf(window);
    Value start = view.offset;
    if (type.getSpace() == Space::Global)
      start = add(make<MemAddressOp>(builder.getI64Type(), view.root), start);
    holds = make<arith::AndIOp>(holds, test(IntegerTest::eq, make<arith::AndIOp>(start, word(chunk - 1)), 0));
    holds = make<arith::AndIOp>(holds, test(IntegerTest::eq, view.strides[0], sizeOf(type.getElementType())));
  }
  return emitChoice<Values>(builder, loc, holds, wide, plain);
}

Flattener::Values Flattener::loadEach(Value window) {
  View view = viewOf(window);
  Values flat;
  for (int64_t index = 0; index < llvm::cast<ViewType>(window.getType()).getShape()[0]; ++index)
    flat.append(load(window, add(view.offset, mul(word(index), view.strides[0]))));
  return flat;
}

void Flattener::storeEach(Value window, ValueRange flat) {
  View view = viewOf(window);
  int64_t count = llvm::cast<ViewType>(window.getType()).getShape()[0];
  size_t each = flat.size() / count;
  for (int64_t index = 0; index < count; ++index)
    store(window, add(view.offset, mul(word(index), view.strides[0])), flat.slice(index * each, each));
}

/// The type of one wide access of a window, or null.
VectorType Flattener::vectorFor(Value window) {
  Type element = elementLike(window.getType());
  if (!isNumber(element) || chunkOf(window) <= sizeOf(element))
    return {};
  return VectorType::get(chunkOf(window) / sizeOf(element), signless(element));
}

Flattener::Values Flattener::loadWindow(Value window) {
  VectorType type = vectorFor(window);
  if (!type)
    return loadEach(window);
  int64_t chunk = chunkOf(window);
  auto wide = [&] {
    View view = viewOf(window);
    Values flat;
    for (int64_t at = 0; std::ssize(flat) < llvm::cast<ViewType>(window.getType()).getShape()[0]; at += chunk) {
      Value part = make<MemLoadOp>(type, view.root, add(view.offset, word(at)), nullptr, static_cast<uint64_t>(chunk));
      for (int64_t index = 0; index < type.getNumElements(); ++index)
        flat.push_back(vector::ExtractOp::create(builder, loc, part, index));
    }
    return flat;
  };
  return ifAligned(window, chunk, wide, [&] { return loadEach(window); });
}

void Flattener::storeWindow(Value window, ValueRange flat) {
  VectorType type = vectorFor(window);
  if (!type)
    return storeEach(window, flat);
  int64_t chunk = chunkOf(window);
  auto wide = [&] {
    View view = viewOf(window);
    ValueRange rest = flat;
    for (int64_t at = 0; !rest.empty(); at += chunk, rest = rest.drop_front(type.getNumElements())) {
      Value part = vector::FromElementsOp::create(builder, loc, type, rest.take_front(type.getNumElements()));
      MemStoreOp::create(builder, loc, part, view.root, add(view.offset, word(at)), nullptr, chunk);
    }
    return Values();
  };
  ifAligned(window, chunk, wide, [&] {
    storeEach(window, flat);
    return Values();
  });
}

void Flattener::convertCopy(CopyAsyncOp op) {
  int64_t chunk = std::min(chunkOf(op.getSource()), chunkOf(op.getTarget()));
  if (!target.supports("async_copy") || chunk < 4)
    return storeWindow(op.getTarget(), loadWindow(op.getSource()));
  auto wide = [&] {
    auto type = llvm::cast<ViewType>(op.getSource().getType());
    View from = viewOf(op.getSource());
    View to = viewOf(op.getTarget());
    for (int64_t at = 0; at < type.getShape()[0] * sizeOf(type.getElementType()); at += chunk)
      MemCopyAsyncOp::create(builder, loc, from.root, add(from.offset, word(at)), to.root, add(to.offset, word(at)),
                             chunk);
    return Values();
  };
  ifAligned(op->getOperands(), chunk, wide, [&] {
    storeEach(op.getTarget(), loadEach(op.getSource()));
    return Values();
  });
}

void Flattener::convertPrefetch(PrefetchOp op) {
  if (!target.supports("prefetch") || llvm::cast<ViewType>(op.getView().getType()).getSpace() != Space::Global)
    return;
  View view = viewOf(op.getView());
  OpBuilder::InsertionGuard guard(builder);
  if (!target.supports("prefetch_anywhere")) {
    Value inside = integer(1, builder.getI1Type());
    for (auto [index, extent] : zip_equal(op.getIndices(), view.extents))
      inside = make<arith::AndIOp>(inside, make<arith::CmpIOp>(IntegerTest::ult, scalar(index), extent));
    builder.setInsertionPointToStart(scf::IfOp::create(builder, loc, inside).thenBlock());
  }
  MemPrefetchOp::create(builder, loc, view.root, offsetOf(view, op.getIndices()));
}

} // namespace kern
