// --convert-kern-to-gpu: the words that a kernel takes from the runtime, and the failures and lines that it reports.
#include "Flattener.h"

#include "kern/Analysis/Flow.h"
#include "kern/Dialect/LowLevel.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;

namespace kern {

Value Flattener::takeWord(unsigned word, Type type) {
  argumentAttributes.emplace_back().set(low::kWord, builder.getI64IntegerAttr(word));
  return entry->addArgument(type, source.getLoc());
}

Value Flattener::streamWord(StreamWord word) {
  Type root = RootType::get(builder.getContext(), Space::Global);
  if (!streamWords[word])
    streamWords[word] = takeWord(word, word == kTagWord ? builder.getI64Type() : root);
  return streamWords[word];
}

/// Appends the leaves of a parameter whose words start at `word`. What its type knows is not passed.
void Flattener::takeParameter(Type type, bool aligned, unsigned &word, Values &flat) {
  auto view = dyn_cast<ViewType>(type);
  if (isScalar(type))
    flat.push_back(fromWord(takeWord(word++, builder.getI64Type()), type));
  for (Type item : itemTypes(type))
    takeParameter(item, /*aligned=*/false, word, flat);
  if (!view)
    return;

  auto promise = [&](bool holds, StringRef name, int64_t number) {
    if (holds)
      argumentAttributes.back().set(name, builder.getI64IntegerAttr(number));
  };
  flat.push_back(takeWord(word++, RootType::get(type.getContext(), Space::Global)));
  promise(aligned, low::kMultiple, target.vectorAlignment);
  if (view.isContiguous()) {
    int64_t unit = sizeOf(view.getElementType());
    for (int64_t extent : view.getShape())
      unit *= ShapedType::isDynamic(extent) ? 1 : extent;
    argumentAttributes.back().set(
        low::kDense, builder.getDenseI64ArrayAttr({count_if(view.getShape(), ShapedType::isDynamic), unit}));
  }
  flat.push_back(this->word(0));
  for (int64_t extent : view.getShape()) {
    bool passed = ShapedType::isDynamic(extent);
    flat.push_back(passed ? takeWord(word, builder.getI64Type()) : this->word(extent));
    promise(passed, low::kLimit, source.getVariant() == Variant::Fast ? low::kMaxFastExtent : INT64_MAX);
    ++word;
  }
  for (int64_t stride : view.getElementStrides()) {
    bool passed = ShapedType::isDynamic(stride);
    flat.push_back(passed ? takeWord(word, builder.getI64Type()) : this->word(stride * sizeOf(view.getElementType())));
    promise(passed && aligned, low::kMultiple, target.vectorAlignment);
    ++word;
  }
}

/// The id of a new site, then the values that it quotes.
Flattener::Values Flattener::siteWords(Operation *op, StringRef message, ValueRange values) {
  Values words = {add(streamWord(kTagWord), word(std::ssize(sites)))};
  for (Value value : values)
    words.push_back(toWord(scalar(value), value.getType()));
  sites.push_back(builder.getDictionaryAttr({{"kernel", builder.getStringAttr(sourceName(source.getSymName()))},
                                             {"location", LocationAttr(op->getLoc())},
                                             {"message", builder.getStringAttr(message)},
                                             {"types", builder.getTypeArrayAttr(values.getTypes())}}));
  return words;
}

void Flattener::convertAssert(AssertOp op) {
  auto failure = scf::IfOp::create(builder, loc, negate(scalar(op.getCondition())));
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(failure.thenBlock());
  Value status = streamWord(kStatusWord);
  Value record = streamWord(kRecordWord);
  MemTrapOp::create(builder, loc, status, record, siteWords(op, op.getMessage(), op.getValues()));
}

void Flattener::convertPrint(PrintOp op) {
  constexpr int64_t kWordSize = sizeof(uint64_t);
  Values words = siteWords(op, op.getMessage(), op.getValues());
  Value log = streamWord(kLogWord);
  // Every device has atomics of 32 bits. They cannot overflow, since nothing is added once the log is full.
  Type half = builder.getI32Type();
  auto onLength = [&](AtomicAction action, ValueRange operands) {
    return resize(MemAtomicOp::create(builder, loc, half, action, streamWord(kStatusWord),
                                      word(offsetof(StreamStatus, logWords)), operands, Order::Relaxed, Scope::Device),
                  builder.getI64Type(), false);
  };
  Value isFull = test(arith::CmpIPredicate::sgt, onLength(AtomicAction::Load, {}), kLogCapacity);
  Value first = onLength(AtomicAction::Add, select(isFull, integer(0, half), integer(std::ssize(words), half)));
  Value fits = test(arith::CmpIPredicate::sle, first, static_cast<int64_t>(kLogCapacity) - std::ssize(words));
  auto choice = scf::IfOp::create(builder, loc, fits, /*withElseRegion=*/true);
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(choice.thenBlock());
  Value offset = add(mul(first, word(kWordSize)), word(offsetof(PrintLog, words)));
  for (auto [position, value] : enumerate(words))
    MemStoreOp::create(builder, loc, value, log, add(offset, word(kWordSize * static_cast<int64_t>(position))), nullptr,
                       kWordSize);
  builder.setInsertionPointToStart(choice.elseBlock());
  MemStoreOp::create(builder, loc, word(1), log, word(offsetof(PrintLog, overflowed)), nullptr, kWordSize);
}

static bool isWritten(Value root) {
  SetVector<Value> aliases;
  aliases.insert(root);
  for (size_t next = 0; next < aliases.size(); ++next) {
    for (OpOperand &use : aliases[next].getUses()) {
      auto atomic = dyn_cast<MemAtomicOp>(use.getOwner());
      if (isa<MemStoreOp>(use.getOwner()) || (atomic && atomic.getAction() != AtomicAction::Load))
        return true;
      aliases.insert_range(outgoingValues(use));
      if (auto select = dyn_cast<arith::SelectOp>(use.getOwner()))
        aliases.insert(select);
    }
  }
  return false;
}

LogicalResult Flattener::convert(KernelOp kernel) {
  source = kernel;
  loc = kernel.getLoc();
  auto function = gpu::GPUFuncOp::create(builder, loc, mangle(kernel.getSymName()), builder.getFunctionType({}, {}));
  function->setAttr(gpu::GPUDialect::getKernelFuncAttrName(), builder.getUnitAttr());
  function->setAttr(low::kSource, kernel.getSymNameAttr());
  function->setAttr(low::kRank, builder.getI64IntegerAttr(kernel.getRank()));
  if (kernel.getVariant() == Variant::Fast)
    function->setAttr(low::kFast, builder.getUnitAttr());
  constexpr uint64_t kDefaultGroupSize = 256;
  uint64_t groupSize = std::min<uint64_t>(kernel.getGroupSize().value_or(kDefaultGroupSize), target.maxGroupSize);
  if (kernel.hasGroups()) {
    groupSize = layout.emplace(kernel.getGroupShapeAttr().asArrayRef(), target).threads;
    function->setAttr(low::kGroupShape, kernel.getGroupShapeAttr());
  }
  if (kernel.getOccupancyAttr())
    function->setAttr(low::kOccupancy, kernel.getOccupancyAttr());
  function->setAttr(low::kGroupSize, builder.getI64IntegerAttr(static_cast<int64_t>(groupSize)));
  entry = &function.getBody().front();
  builder.setInsertionPointToEnd(entry);

  for (auto [dimension, index] : enumerate(reverse(kernel.getIndices())))
    define(index, make<arith::IndexCastOp>(builder.getI64Type(),
                                           make<gpu::GlobalIdOp>(static_cast<gpu::Dimension>(dimension))));
  unsigned word = kStreamWordCount;
  for (auto [position, parameter] : enumerate(kernel.getParameters())) {
    Values flat;
    takeParameter(parameter.getType(), is_contained(kernel.getAligned().value_or(ArrayRef<int64_t>()), position), word,
                  flat);
    define(parameter, flat);
  }
  if (kernel.hasGroups()) {
    for (unsigned axis = 0; axis < kernel.getRank(); ++axis) {
      groupCounts.push_back(takeWord(word++, builder.getI64Type()));
      argumentAttributes.back().set(low::kLimit, builder.getI64IntegerAttr(mostGroups(axis)));
    }
    placeFixedArrays(kernel);
  }
  if (failed(allocateLocals(kernel)) || failed(convertBlock(kernel.getBlock())))
    return failure();
  gpu::ReturnOp::create(builder, loc);

  SmallVector<DictionaryAttr> attributes;
  for (auto [argument, list] : zip_equal(entry->getArguments(), argumentAttributes)) {
    if (isa<RootType>(argument.getType()) && isWritten(argument))
      list.set(low::kWritten, builder.getUnitAttr());
    attributes.push_back(list.getDictionary(builder.getContext()));
  }
  function.setFunctionType(builder.getFunctionType(entry->getArgumentTypes(), {}));
  function.setAllArgAttrs(attributes);
  return success();
}

} // namespace kern
