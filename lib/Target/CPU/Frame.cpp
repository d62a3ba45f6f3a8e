#include "Frame.h"

#include "kern/Transforms/Gang.h"
#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;

namespace kern {

Value Frame::number(int64_t value, Type type) {
  type = type ? type : lane.getType();
  APInt bits(type.getIntOrFloatBitWidth(), value, /*isSigned=*/true, /*implicitTrunc=*/true);
  return arith::ConstantOp::create(builder, root.getLoc(), builder.getIntegerAttr(type, bits));
}

Value Frame::add(Value x, Value y) { return builder.createOrFold<arith::AddIOp>(root.getLoc(), x, y); }

Value Frame::scale(Value x, int64_t factor) {
  return builder.createOrFold<arith::MulIOp>(root.getLoc(), x, number(factor, x.getType()));
}

/// A condition is as wide as a lane of a mask, and a root is its address.
Type Frame::storedType(const Slot &slot) {
  return isBool(slot.type) ? builder.getI32Type() : isa<RootType>(slot.type) ? builder.getI64Type() : slot.type;
}

Frame::Slot Frame::allocate(Type type, std::optional<int64_t> stride, bool isCommon) {
  Slot slot{.type = type, .stride = isCommon ? 0 : stride, .isCommon = isCommon};
  int64_t copies = isCommon ? 1 : layout.warps * (stride ? 1 : layout.warpSize);
  int64_t size = storedType(slot).getIntOrFloatBitWidth() / 8;
  taken = static_cast<int64_t>(llvm::alignTo(taken + copies * size, slot.stride ? size : kCacheLine));
  slot.offset = -taken;
  return slot;
}

Value Frame::offsetOf(const Slot &slot, Value warp) {
  if (slot.isCommon)
    return number(slot.offset);
  return add(scale(slot.stride ? warp : thread(warp), storedType(slot).getIntOrFloatBitWidth() / 8),
             number(slot.offset));
}

Value Frame::distanceFromFirstLane(const Slot &slot) {
  Value narrow = slot.type == lane.getType() ? lane : arith::TruncIOp::create(builder, root.getLoc(), slot.type, lane);
  return scale(narrow, slot.stride.value_or(0));
}

Value Frame::load(const Slot &slot, Value warp) {
  Location loc = root.getLoc();
  Type type = storedType(slot);
  Value value =
      MemLoadOp::create(builder, loc, type, root, offsetOf(slot, warp), nullptr, type.getIntOrFloatBitWidth() / 8);
  if (isBool(slot.type))
    return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::slt, value, number(0, type));
  if (type != slot.type)
    return MemRootOp::create(builder, loc, slot.type, value);
  return slot.stride.value_or(0) == 0 ? value : add(value, distanceFromFirstLane(slot));
}

void Frame::store(Value value, const Slot &slot, Value warp) {
  Location loc = root.getLoc();
  Type type = storedType(slot);
  if (isBool(slot.type))
    value = arith::ExtSIOp::create(builder, loc, type, value);
  else if (type != slot.type)
    value = MemAddressOp::create(builder, loc, value);
  else if (slot.stride.value_or(0) != 0)
    value = arith::SubIOp::create(builder, loc, value, distanceFromFirstLane(slot));
  MemStoreOp::create(builder, loc, value, root, offsetOf(slot, warp), nullptr, type.getIntOrFloatBitWidth() / 8);
}

int64_t Frame::allocateArray(uint64_t bytes) {
  taken = static_cast<int64_t>(llvm::alignTo(taken + bytes * layout.warps * layout.warpSize, kCacheLine));
  return -taken;
}

void Frame::redirect(Operation *access, int64_t start, uint64_t bytes, uint64_t unit, Value warp) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPoint(access);
  unsigned position = isa<MemStoreOp>(access) ? 1 : 0;
  Value offset = scale(access->getOperand(position + 1), unit != 0 ? layout.warpSize : 1);
  Value first = add(scale(warp, static_cast<int64_t>(bytes) * layout.warpSize), number(start));
  access->setOperand(position, root);
  access->setOperand(position + 1,
                     add(add(first, scale(lane, static_cast<int64_t>(unit != 0 ? unit : bytes))), offset));
}

} // namespace kern
