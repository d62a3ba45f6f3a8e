// --convert-kern-to-gpu: positions in a launch with explicit groups, shared arrays and collectives.
#include "Flattener.h"

#include "kern/Dialect/LowLevel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using IntegerTest = arith::CmpIPredicate;

namespace kern {

template <typename Op, typename... Dimension>
Value Flattener::position(int64_t count, Dimension... dimension) {
  if (count == 1)
    return word(0);
  return make<arith::IndexCastOp>(builder.getI64Type(),
                                  make<Op>(builder.getIndexType(), dimension..., builder.getIndexAttr(count)));
}

Value Flattener::lane() { return position<gpu::LaneIdOp>(std::min(layout->warpSize, layout->threads)); }

/// Where warps stay in their rows, the CPU must see that only the last axis differs between lanes.
Value Flattener::threadId(size_t axis) {
  ArrayRef<int64_t> shape = layout->shape;
  bool isLast = axis + 1 == shape.size();
  bool byWarp = layout->keepsWarpsInRows() && shape.back() != layout->threads;
  int64_t unit = byWarp ? layout->warpSize : 1;
  Value number = byWarp ? position<gpu::SubgroupIdOp>(layout->warps)
                        : position<gpu::ThreadIdOp>(layout->threads, gpu::Dimension::x);
  int64_t inner = ShapedType::getNumElements(shape.drop_front(axis + 1));
  if (shape[axis] == 1)
    return word(0);
  if (!isLast)
    number = make<arith::DivUIOp>(number, word(inner / unit));
  if (inner * shape[axis] != layout->threads)
    number = make<arith::RemUIOp>(number, word(isLast ? shape[axis] / unit : shape[axis]));
  return isLast && byWarp ? add(mul(number, word(unit)), lane()) : number;
}

/// The threads in the caller's warp.
Value Flattener::laneCount() {
  if (!layout->hasPartialWarp())
    return word(layout->warpSize);
  Value before = mul(position<gpu::SubgroupIdOp>(layout->warps), word(layout->warpSize));
  return make<arith::MinSIOp>(sub(word(layout->threads), before), word(layout->warpSize));
}

/// Arrays of a fixed size come first, so that their offsets are constants; and of those the ones whose size is the
/// roundest, which keeps them on cache lines.
void Flattener::placeFixedArrays(KernelOp kernel) {
  auto bytesOf = [](SharedOp op) {
    auto type = llvm::cast<ViewType>(op.getType());
    return llvm::alignTo(ShapedType::getNumElements(type.getShape()) * sizeOf(type.getElementType()),
                         low::kSharedAlignment);
  };
  auto arrays = filter_to_vector(kernel.getOps<SharedOp>(), [](SharedOp op) { return op.getArguments().empty(); });
  llvm::sort(arrays, [&](SharedOp a, SharedOp b) {
    int rounder = std::countr_zero(bytesOf(a)) - std::countr_zero(bytesOf(b));
    return rounder != 0 ? rounder > 0 : a->isBeforeInBlock(b);
  });
  uint64_t offset = 0;
  for (SharedOp array : arrays)
    sharedOffsets[array] = static_cast<int64_t>(std::exchange(offset, offset + bytesOf(array)));
  sharedRoot = make<MemSharedOp>(RootType::get(builder.getContext(), Space::Shared));
  sharedEnd = word(static_cast<int64_t>(offset));
}

void Flattener::convertShared(SharedOp op) {
  auto type = llvm::cast<ViewType>(op.getType());
  if (op.getArguments().empty())
    return define(op, staticView(sharedRoot, word(sharedOffsets.lookup(op)), type));
  Values extents;
  Value element = word(sizeOf(type.getElementType()));
  auto open = op.getArguments().begin();
  for (int64_t fixed : type.getShape())
    extents.push_back(ShapedType::isDynamic(fixed) ? scalar(*open++) : word(fixed));
  Values strides = denseStrides(extents, element);
  define(op, View{sharedRoot, sharedEnd, extents, strides});
  Value bytes = add(mul(extents.front(), strides.front()), word(low::kSharedAlignment - 1));
  sharedEnd = add(sharedEnd, make<arith::AndIOp>(bytes, word(-low::kSharedAlignment)));
}

void Flattener::convertShuffle(Operation *op, Direction direction) {
  if (layout->warpSize == 1)
    return define(op->getResult(0), leavesOf(op->getOperand(0)));
  Value amount = scalar(op->getOperand(1));
  Value source = amount;
  if (direction != Direction::Index)
    source = direction == Direction::Up     ? sub(lane(), amount)
             : direction == Direction::Down ? add(lane(), amount)
                                            : make<arith::XOrIOp>(lane(), amount);
  Value exists = make<arith::CmpIOp>(IntegerTest::ult, source, laneCount());
  APInt constant;
  if (!matchPattern(amount, m_ConstantInt(&constant)) || constant.uge(layout->warpSize)) {
    direction = Direction::Index;
    amount = make<arith::AndIOp>(source, word(layout->warpSize - 1));
  } else if (!layout->hasPartialWarp() || direction == Direction::Up) {
    exists = integer(1, builder.getI1Type());
  }
  amount = resize(amount, builder.getI32Type(), false);
  define(op->getResult(0), map_to_vector(leavesOf(op->getOperand(0)), [&](Value own) {
           return select(exists, make<SyncShuffleOp>(direction, own, amount), own);
         }));
}

Value Flattener::match(ValueRange values) {
  Values bits = map_to_vector<4>(values, [&](Value value) {
    unsigned width = value.getType().getIntOrFloatBitWidth();
    value = isFloat(value.getType()) ? make<arith::BitcastOp>(builder.getIntegerType(width), value) : value;
    return resize(value, builder.getIntegerType(std::max(width, 32U)), false);
  });
  Type mask = builder.getIntegerType(layout->warpSize > 32 ? 64 : 32);
  if (target.supports("warp_match")) {
    Value lanes = integer(-1, mask);
    for (Value value : bits)
      lanes = make<arith::AndIOp>(lanes, make<SyncMatchOp>(mask, value));
    return lanes;
  }

  auto loop = scf::ForOp::create(builder, loc, word(0), laneCount(), word(1), integer(0, mask));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(loop.getBody());
  Value other = resize(loop.getInductionVar(), builder.getI32Type(), false);
  Value bit = make<arith::ShLIOp>(integer(1, mask), resize(other, mask, false));
  for (Value value : bits)
    bit = select(make<arith::CmpIOp>(IntegerTest::eq, value, make<SyncShuffleOp>(Direction::Index, value, other)), bit,
                 integer(0, mask));
  scf::YieldOp::create(builder, loc, make<arith::OrIOp>(loop.getRegionIterArg(0), bit));
  return loop.getResult(0);
}

LogicalResult Flattener::convertGroupOp(Operation *op) {
  auto gives = [&](Value value) { define(op->getResult(0), resize(value, builder.getI64Type(), false)); };
  auto axisOf = [](auto query) { return static_cast<size_t>(query.getAxis().value_or(0)); };
  bool isPrimitive = layout.has_value();
  if (isPrimitive)
    TypeSwitch<Operation *>(op)
        .Case([&](ThreadIdOp id) { gives(threadId(axisOf(id))); })
        .Case([&](GroupIdOp id) {
          auto dimension = static_cast<gpu::Dimension>(layout->shape.size() - 1 - axisOf(id));
          gives(position<gpu::BlockIdOp>(mostGroups(axisOf(id)), dimension));
        })
        // An empty launch runs nothing, which the analysis of ranges has to be told.
        .Case([&](GroupCountOp count) { gives(make<arith::MaxSIOp>(groupCounts[axisOf(count)], word(1))); })
        .Case([&](WarpIdOp) { gives(position<gpu::SubgroupIdOp>(layout->warps)); })
        .Case([&](WarpLaneOp) { gives(lane()); })
        .Case([&](SharedOp array) { convertShared(array); })
        .Case<GroupBarrierOp, WarpBarrierOp>([&](auto) {
          if (isa<GroupBarrierOp>(op) || layout->warpSize > 1)
            builder.clone(*op);
        })
        .Case([&](GroupTallyOp count) { gives(make<SyncCountOp>(builder.getI32Type(), scalar(count.getCondition()))); })
        .Case([&](WarpBallotOp ballot) {
          Value holds = scalar(ballot.getCondition());
          Type mask = builder.getIntegerType(layout->warpSize > 32 ? 64 : 32);
          gives(layout->warpSize == 1 ? holds : make<SyncBallotOp>(mask, holds));
        })
        .Case([&](WarpShuffleOp) { convertShuffle(op, Direction::Index); })
        .Case([&](WarpShuffleUpOp) { convertShuffle(op, Direction::Up); })
        .Case([&](WarpShuffleDownOp) { convertShuffle(op, Direction::Down); })
        .Case([&](WarpShuffleXorOp) { convertShuffle(op, Direction::Xor); })
        .Case([&](WarpMatchOp same) { gives(layout->warpSize == 1 ? word(1) : match(leavesOf(same.getValue()))); })
        .Case([&](WarpReduceOp reduce) {
          isPrimitive = target.supports("warp_reduce") && reduce.getCombiner() && reduce.getType().isInteger(32);
          if (isPrimitive)
            define(reduce.getResult(),
                   make<SyncReduceOp>(builder.getI32Type(), reduce.getCombinerAttr(), scalar(reduce.getValue()),
                                      reduce.getType().isUnsignedInteger() ? builder.getUnitAttr() : nullptr));
        })
        .Case([&](CopyAsyncOp copy) { convertCopy(copy); })
        .Case([&](WaitCopiesOp) {
          if (target.supports("async_copy"))
            builder.clone(*op);
        })
        .Default([&](Operation *) { isPrimitive = false; });
  return isPrimitive ? success()
                     : LogicalResult(op->emitOpError("has no definition in place; run --kern-expand-algorithms first"));
}

int64_t Flattener::mostGroups(size_t axis) {
  return source.getVariant() == Variant::Fast ? low::kMaxFastExtent / layout->shape[axis] : kMaxGroupCount;
}

} // namespace kern
