// The Importer's ops of `gpu`, within kernels.
#include "Importer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/Regex.h"

using namespace mlir;

namespace kern {

/// Along an axis that the launch lacks there is one group of one thread.
template <typename Op>
Value Importer::position(gpu::Dimension dimension) {
  auto fromLast = static_cast<unsigned>(dimension);
  if (fromLast >= rank || !hasGroups)
    return index(std::is_same_v<Op, GroupCountOp> ? 1 : 0);
  return Op::create(builder, rank - 1 - fromLast);
}

Value Importer::groupPosition(gpu::Dimension dimension) {
  auto fromLast = static_cast<unsigned>(dimension);
  return hasGroups || fromLast >= rank ? position<GroupIdOp>(dimension) : prologue->getArgument(rank - 1 - fromLast);
}

void Importer::definePositions(gpu::LaunchOp op) {
  using enum gpu::Dimension;
  for (auto [dimension, part] :
       {std::pair(x, &gpu::KernelDim3::x), {y, &gpu::KernelDim3::y}, {z, &gpu::KernelDim3::z}}) {
    (void)give(op.getBlockIds().*part, groupPosition(dimension));
    (void)give(op.getThreadIds().*part, position<ThreadIdOp>(dimension));
    (void)give(op.getGridSize().*part, position<GroupCountOp>(dimension));
    (void)give(op.getBlockSize().*part, index(shape[2 - static_cast<unsigned>(dimension)]));
  }
}

Value Importer::threadNumber() {
  using enum gpu::Dimension;
  Value row = apply<AddOp>(apply<MulOp>(position<ThreadIdOp>(z), index(shape[1])), position<ThreadIdOp>(y));
  return apply<AddOp>(apply<MulOp>(row, index(shape[2])), position<ThreadIdOp>(x));
}

Value Importer::lane() {
  return imitatesSubgroups ? apply<ModOp>(threadNumber(), index(subgroupSize)) : WarpLaneOp::create(builder);
}

LogicalResult Importer::convertShuffle(gpu::ShuffleOp op) {
  Type wide = indexType(builder.getContext());
  Value offset = CastOp::create(builder, wide, getSigned(op.getOffset()));
  Value width = builder.createOrFold<CastOp>(wide, getSigned(op.getWidth()));
  AssertOp::create(builder, compare(Predicate::Le, width, index(subgroupSize)),
                   "a shuffle of {} lanes is wider than a subgroup, which has {}",
                   ValueRange{width, index(subgroupSize)});
  Value own = lane();
  Value other = op.getMode() == gpu::ShuffleMode::XOR    ? apply<XorOp>(own, offset)
                : op.getMode() == gpu::ShuffleMode::UP   ? apply<SubOp>(own, offset)
                : op.getMode() == gpu::ShuffleMode::DOWN ? apply<AddOp>(own, offset)
                                                         : offset;
  Value isValid = apply<AndOp>(compare(Predicate::Ge, other, index(0)), compare(Predicate::Lt, other, width));
  values[op.getValid()] = isValid;
  other = WhereOp::create(builder, isValid, other, own);
  Value value = getSigned(op.getValue());
  if (!imitatesSubgroups)
    return give(op.getShuffleResult(), WarpShuffleOp::create(builder, value.getType(), value, other));

  int64_t threads = ShapedType::getNumElements(shape);
  Value cells = SharedOp::create(builder, ViewType::dense(value.getType(), threads, Space::Shared), ValueRange());
  Value self = threadNumber();
  Value source = apply<AddOp>(apply<SubOp>(self, own), other);
  source = WhereOp::create(builder, compare(Predicate::Lt, source, index(threads)), source, self);
  StoreOp::create(builder, value, cells, self, /*unchecked=*/true);
  GroupBarrierOp::create(builder);
  Value taken = LoadOp::create(builder, value.getType(), cells, source, /*unchecked=*/true);
  GroupBarrierOp::create(builder);
  return give(op.getShuffleResult(), taken);
}

/// Without a `kind`, the op's region combines.
template <typename Op>
LogicalResult Importer::convertReduce(Operation *op, std::optional<gpu::AllReduceOperation> kind) {
  using enum gpu::AllReduceOperation;
  static constexpr std::array<std::pair<gpu::AllReduceOperation, Combiner>, 11> kCombiners = {
      {{ADD, Combiner::Add},
       {MUL, Combiner::Mul},
       {AND, Combiner::And},
       {OR, Combiner::Or},
       {XOR, Combiner::Xor},
       {MINUI, Combiner::Min},
       {MINSI, Combiner::Min},
       {MINIMUMF, Combiner::Min},
       {MAXUI, Combiner::Max},
       {MAXSI, Combiner::Max},
       {MAXIMUMF, Combiner::Max}}};
  Value value = getSigned(op->getOperand(0), kind == MINUI || kind == MAXUI);
  Type type = value.getType();
  if (const auto *known = std::ranges::find(kCombiners, kind, [](auto pair) { return std::optional(pair.first); });
      known != kCombiners.end())
    return give(op->getResult(0), Op::create(builder, type, value, CombinerAttr::get(op->getContext(), known->second),
                                             nullptr, ValueRange()));

  Importer inner(symbols, op->getLoc());
  Value left = inner.prologue->addArgument(type, op->getLoc());
  Value right = inner.prologue->addArgument(type, op->getLoc());
  Value result;
  if (kind) {
    result = kind == MINNUMF ? inner.apply<FMinOp>(left, right) : inner.apply<FMaxOp>(left, right);
  } else {
    Block &block = op->getRegion(0).front();
    if (failed(inner.give(block.getArgument(0), left)) || failed(inner.give(block.getArgument(1), right)) ||
        failed(inner.convertBlock(block)))
      return failure();
    result = inner.getSigned(block.getTerminator()->getOperand(0));
  }
  ReturnOp::create(inner.builder, result);
  OpBuilder outside(op->getContext());
  auto function = FuncOp::create(outside, op->getLoc(), "combine$", builder.getStrArrayAttr({"left", "right"}),
                                 builder.getTypeArrayAttr(type), nullptr, false, nullptr, nullptr);
  inner.finishBody(function.getBodyRegion());
  return give(op->getResult(0), Op::create(builder, type, value, nullptr,
                                           FlatSymbolRefAttr::get(symbols.insert(function)), ValueRange()));
}

/// Each line of the format becomes one that kern prints, with the numbers in kern's own form.
LogicalResult Importer::convertPrint(gpu::PrintfOp op) {
  llvm::Regex conversion("^%[-+ #0-9.]*[hlzjt]*([diuefg])");
  ValueRange left = op.getArgs();
  StringRef lines = op.getFormat();
  lines.consume_back("\n");
  for (StringRef line : llvm::split(lines, '\n')) {
    std::string message;
    Values shown;
    for (SmallVector<StringRef> parts; !line.empty();) {
      if (line.consume_front("%%")) {
        message += '%';
      } else if (line.front() != '%') {
        message += escapeMessage(line.take_front());
        line = line.drop_front();
      } else if (conversion.match(line, &parts) && !left.empty()) {
        shown.push_back(getSigned(left.front(), parts[1] == "u"));
        left = left.drop_front();
        message += "{}";
        line = line.drop_front(parts[0].size());
      } else {
        return op.emitOpError("takes %d, %i, %u, %e, %f and %g, each with an argument");
      }
    }
    PrintOp::create(builder, message, shown);
  }
  return success();
}

LogicalResult Importer::convertGpu(Operation *op) {
  auto sizeAlong = [&](gpu::Dimension dimension) { return index(shape[2 - static_cast<unsigned>(dimension)]); };
  return TypeSwitch<Operation *, LogicalResult>(op)
      .Case([&](gpu::ThreadIdOp id) { return give(id, position<ThreadIdOp>(id.getDimension())); })
      .Case([&](gpu::BlockIdOp id) { return give(id, groupPosition(id.getDimension())); })
      .Case([&](gpu::GridDimOp size) { return give(size, position<GroupCountOp>(size.getDimension())); })
      .Case([&](gpu::BlockDimOp size) { return give(size, sizeAlong(size.getDimension())); })
      .Case([&](gpu::GlobalIdOp id) {
        return give(id, hasGroups ? position<GlobalIdOp>(id.getDimension()) : groupPosition(id.getDimension()));
      })
      .Case([&](gpu::LaneIdOp id) { return give(id, lane()); })
      .Case([&](gpu::SubgroupSizeOp size) { return give(size, index(subgroupSize)); })
      .Case([&](gpu::SubgroupIdOp id) { return give(id, apply<FloorDivOp>(threadNumber(), index(subgroupSize))); })
      .Case([&](gpu::NumSubgroupsOp count) {
        return give(count, index(llvm::divideCeilSigned(ShapedType::getNumElements(shape), subgroupSize)));
      })
      .Case([&](gpu::BarrierOp) { return GroupBarrierOp::create(builder), success(); })
      .Case([&](gpu::ShuffleOp shuffle) { return convertShuffle(shuffle); })
      .Case([&](gpu::AllReduceOp reduce) { return convertReduce<GroupReduceOp>(op, reduce.getOp()); })
      .Case([&](gpu::SubgroupReduceOp reduce) -> LogicalResult {
        if (reduce.getClusterSize() || imitatesSubgroups)
          return op->emitOpError(
              "is not supported with clusters, nor beside shuffles that are wider than the target's warps");
        return convertReduce<WarpReduceOp>(op, reduce.getOp());
      })
      .Case([&](gpu::PrintfOp print) { return convertPrint(print); })
      .Default([&](Operation *) { return op->emitOpError("is not supported"); });
}

} // namespace kern
