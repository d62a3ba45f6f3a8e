// Functions, control flow and memory in SPIR-V. Upstream's conversion of scf cannot serve: it puts a loop's body in the
// continue construct, from which a failed check may not return, and it leaves a loop without trips undefined.
#include "ToSpirv.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/IRMapping.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern::vulkan {
namespace {

/// A root becomes an i64: a device address if it is global, else the offset at which it starts in its variable.
class FunctionTranslator {
public:
  FunctionTranslator(FunctionOpInterface source, spirv::ModuleOp module)
      : source(source), module(module), builder(source.getLoc(), source.getContext()) {}

  LogicalResult run();

private:
  using Values = SmallVector<Value>;

  /// The variable that holds local arrays or tables.
  struct Storage {
    uint64_t size = 0;
    unsigned unit = 8; ///< The bytes in an element, which is as narrow as the narrowest access.
    std::string contents;
    Value variable;
  };

  template <typename Op, typename... Arguments>
  Op make(Arguments &&...arguments) {
    return Op::create(builder, std::forward<Arguments>(arguments)...);
  }
  Value integer(uint64_t number, unsigned width = 64) {
    return make<arith::ConstantOp>(builder.getIntegerAttr(builder.getIntegerType(width), APInt(width, number)));
  }
  Value bitcast(Value x, Type type) { return x.getType() == type ? x : make<arith::BitcastOp>(type, x); }
  Type typeOf(Type type) { return isa<RootType>(type) ? builder.getI64Type() : type; }
  Values mapped(ValueRange values) {
    return map_to_vector<6>(values, [&](Value value) { return mapping.lookup(value); });
  }

  void translate(Block &block);
  void translate(Operation *op);
  void takeWords();
  Value component(Value vector, gpu::Dimension dimension);
  Value readBuiltin(StringRef name);
  Type resultType(TypeRange types);

  Value makeVariable(Type type, Attribute initial = {});
  Values makeVariables(TypeRange types);
  Values read(ValueRange variables);
  void write(ValueRange variables, ValueRange values);
  void emitIf(Value condition, function_ref<void()> then, function_ref<void()> otherwise = [] {});
  void emitLoop(function_ref<Value()> test, function_ref<void()> body);
  void translateIf(scf::IfOp op);
  void translateFor(scf::ForOp op);
  void translateWhile(scf::WhileOp op);
  void translateTrap(MemTrapOp op);

  Storage &storageOf(Value root);
  LogicalResult planStorage();
  Type blockPointer(ArrayRef<Type> members, spirv::StorageClass space);
  Value devicePointer(Value address, uint64_t offset, Type type);
  Value loadDevice(Value pointer);
  void storeDevice(Value pointer, Value value);
  Value addressOf(Value root, Value offset) {
    return builder.createOrFold<arith::AddIOp>(mapping.lookup(root), mapping.lookup(offset));
  }
  Values pointersTo(Value root, Value offset, Type type, uint64_t alignment);
  void translateLoad(MemLoadOp op);
  void translateStore(MemStoreOp op);

  FunctionOpInterface source;
  spirv::ModuleOp module;
  ImplicitLocOpBuilder builder;
  Block *entry = nullptr;
  IRMapping mapping;
  /// By the root that has it to itself, or by the type of the roots that share it.
  llvm::MapVector<const void *, Storage> storages;
  DenseMap<Operation *, uint64_t> starts;
};

} // namespace

static Type pointeeOf(Value pointer) { return cast<spirv::PointerType>(pointer.getType()).getPointeeType(); }

/// Vulkan takes no access that is aligned to less than its size, so such a one goes in pieces of this many bytes.
static unsigned pieceSize(Type type, uint64_t alignment) {
  return llvm::MinAlign(type.getIntOrFloatBitWidth() / 8, std::max<uint64_t>(alignment, 1));
}

//===----------------------------------------------------------------------===//
// Control flow. Values cross it in variables, which every driver promotes.
//===----------------------------------------------------------------------===//

Value FunctionTranslator::makeVariable(Type type, Attribute initial) {
  OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToStart(entry);
  Value value = initial ? make<spirv::ConstantOp>(type, initial) : Value();
  constexpr auto kSpace = spirv::StorageClass::Function;
  return make<spirv::VariableOp>(spirv::PointerType::get(type, kSpace), kSpace, value);
}

FunctionTranslator::Values FunctionTranslator::makeVariables(TypeRange types) {
  return map_to_vector<6>(types, [&](Type type) { return makeVariable(typeOf(type)); });
}

FunctionTranslator::Values FunctionTranslator::read(ValueRange variables) {
  return map_to_vector<6>(variables, [&](Value variable) -> Value { return make<spirv::LoadOp>(variable); });
}

void FunctionTranslator::write(ValueRange variables, ValueRange values) {
  for (auto [variable, value] : zip_equal(variables, values))
    make<spirv::StoreOp>(variable, value);
}

void FunctionTranslator::emitIf(Value condition, function_ref<void()> then, function_ref<void()> otherwise) {
  auto selection = make<spirv::SelectionOp>(spirv::SelectionControl::None);
  auto addBlock = [&] { return builder.createBlock(&selection.getBody(), selection.getBody().end()); };
  auto [header, first, second, merge] = std::array{addBlock(), addBlock(), addBlock(), addBlock()};
  make<spirv::MergeOp>();
  builder.setInsertionPointToEnd(header);
  make<spirv::BranchConditionalOp>(condition, first, ValueRange(), second, ValueRange());
  for (auto [block, fill] : {std::pair(first, then), std::pair(second, otherwise)}) {
    builder.setInsertionPointToEnd(block);
    fill();
    if (!block->mightHaveTerminator())
      make<spirv::BranchOp>(merge);
  }
  builder.setInsertionPointAfter(selection);
}

/// The header and the continue block stay empty, so that `test` and `body` may hold any control flow.
void FunctionTranslator::emitLoop(function_ref<Value()> test, function_ref<void()> body) {
  auto loop = make<spirv::LoopOp>(spirv::LoopControl::None);
  auto addBlock = [&] { return builder.createBlock(&loop.getBody(), loop.getBody().end()); };
  auto [start, header, before, after, latch, merge] =
      std::array{addBlock(), addBlock(), addBlock(), addBlock(), addBlock(), addBlock()};
  make<spirv::MergeOp>();
  builder.setInsertionPointToEnd(before);
  make<spirv::BranchConditionalOp>(test(), after, ValueRange(), merge, ValueRange());
  builder.setInsertionPointToEnd(after);
  body();
  for (auto [from, to] : {std::pair(start, header), {header, before}, {after, latch}, {latch, header}}) {
    builder.setInsertionPointToEnd(from);
    make<spirv::BranchOp>(to);
  }
  builder.setInsertionPointAfter(loop);
}

void FunctionTranslator::translateIf(scf::IfOp op) {
  Values results = makeVariables(op.getResultTypes());
  auto branch = [&](Region &region) {
    for (Block &block : region) {
      translate(block);
      write(results, mapped(block.back().getOperands()));
    }
  };
  emitIf(mapping.lookup(op.getCondition()), [&] { branch(op.getThenRegion()); }, [&] { branch(op.getElseRegion()); });
  mapping.map(op.getResults(), read(results));
}

void FunctionTranslator::translateFor(scf::ForOp op) {
  Values state = makeVariables(op.getBody()->getArgumentTypes());
  ValueRange carried = ValueRange(state).drop_front();
  write(state.front(), mapping.lookup(op.getLowerBound()));
  write(carried, mapped(op.getInitArgs()));
  auto test = [&]() -> Value {
    mapping.map(op.getBody()->getArguments(), read(state));
    return make<arith::CmpIOp>(op.getUnsignedCmp() ? arith::CmpIPredicate::ult : arith::CmpIPredicate::slt,
                               mapping.lookup(op.getInductionVar()), mapping.lookup(op.getUpperBound()));
  };
  emitLoop(test, [&] {
    translate(*op.getBody());
    write(state.front(),
          Value(make<arith::AddIOp>(mapping.lookup(op.getInductionVar()), mapping.lookup(op.getStep()))));
    write(carried, mapped(op.getYieldedValues()));
  });
  mapping.map(op.getResults(), read(carried));
}

void FunctionTranslator::translateWhile(scf::WhileOp op) {
  Values state = makeVariables(op.getOperandTypes());
  Values results = makeVariables(op.getResultTypes());
  write(state, mapped(op.getInits()));
  auto test = [&] {
    mapping.map(op.getBeforeArguments(), read(state));
    translate(*op.getBeforeBody());
    write(results, mapped(op.getConditionOp().getArgs()));
    return mapping.lookup(op.getConditionOp().getCondition());
  };
  emitLoop(test, [&] {
    mapping.map(op.getAfterArguments(), mapped(op.getConditionOp().getArgs()));
    translate(*op.getAfterBody());
    write(state, mapped(op.getYieldOp().getOperands()));
  });
  mapping.map(op.getResults(), read(results));
}

void FunctionTranslator::translateTrap(MemTrapOp op) {
  Value status = devicePointer(mapping.lookup(op.getStatus()), 0, builder.getI32Type());
  Value before =
      make<spirv::AtomicExchangeOp>(status, spirv::Scope::Device, spirv::MemorySemantics::None, integer(1, 32));
  emitIf(make<arith::CmpIOp>(arith::CmpIPredicate::eq, before, integer(0, 32)), [&] {
    for (auto [position, word] : enumerate(mapped(op.getWords())))
      storeDevice(devicePointer(mapping.lookup(op.getRecord()), 8 * position, word.getType()), word);
  });
  // The condition keeps what follows reachable. The serializer would drop an unreachable continue block.
  emitIf(integer(1, 1), [&] { make<spirv::ReturnOp>(); });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

/// A pointer to a variable cannot be chosen at run time, so the roots of one space that may be share a variable.
FunctionTranslator::Storage &FunctionTranslator::storageOf(Value root) {
  bool isAlone = isa_and_present<MemLocalOp, MemTableOp>(root.getDefiningOp()) &&
                 all_of(root.getUsers(), llvm::IsaPred<MemLoadOp, MemStoreOp>);
  return storages[isAlone ? root.getAsOpaquePointer() : root.getType().getAsOpaquePointer()];
}

LogicalResult FunctionTranslator::planStorage() {
  auto narrow = [&](auto access, Type type) {
    if (isDeviceRoot(access.getRoot()))
      return;
    Storage &storage = storageOf(access.getRoot());
    storage.unit = std::min(storage.unit, pieceSize(type, access.getAlignment()));
  };
  source.walk([&](MemLoadOp load) { narrow(load, load.getType()); });
  source.walk([&](MemStoreOp store) { narrow(store, store.getValue().getType()); });

  WalkResult walk = source.walk([&](Operation *op) -> WalkResult {
    if (!isa<MemLocalOp, MemTableOp>(op))
      return WalkResult::advance();
    Storage &storage = storageOf(op->getResult(0));
    uint64_t start = starts[op] = storage.size;
    auto table = dyn_cast<MemTableOp>(op);
    auto values = table ? cast<DenseElementsAttr>(table.getValues()) : DenseElementsAttr();
    uint64_t size =
        table ? values.size() * values.getElementType().getIntOrFloatBitWidth() / 8 : cast<MemLocalOp>(op).getSize();
    storage.size += llvm::alignTo(size, 8);
    // A constant is one instruction, whose length has 16 bits.
    uint64_t most = table ? uint64_t{UINT16_MAX - 3} * storage.unit : INT32_MAX;
    if (size > most || storage.size > most)
      return op->emitError() << "this " << (table ? "table" : "local array") << " takes " << size
                             << " bytes, but Vulkan has room for " << llvm::alignDown(most, 8) - start
                             << "; pass it as a view";
    while (table && storage.contents.size() < start + size)
      storage.contents.append(values.getRawData().begin(), values.getRawData().end());
    storage.contents.resize(table ? storage.size : 0);
    return WalkResult::advance();
  });
  if (walk.wasInterrupted())
    return failure();

  for (Storage &storage : make_second_range(storages)) {
    Type element = builder.getIntegerType(8 * storage.unit);
    auto count = static_cast<int64_t>(std::max<uint64_t>(storage.size / storage.unit, 1));
    Attribute initial;
    if (!storage.contents.empty())
      initial = DenseElementsAttr::getFromRawBuffer(RankedTensorType::get(count, element),
                                                    ArrayRef(storage.contents.data(), storage.contents.size()));
    storage.variable = makeVariable(spirv::ArrayType::get(element, count), initial);
  }
  return success();
}

/// A pointer to a block whose members are 8 bytes apart.
Type FunctionTranslator::blockPointer(ArrayRef<Type> members, spirv::StorageClass space) {
  auto offsets = map_to_vector(llvm::seq<uint32_t>(members.size()), [](uint32_t position) { return 8 * position; });
  spirv::StructType::StructDecorationInfo block(spirv::Decoration::Block, builder.getUnitAttr());
  return spirv::PointerType::get(spirv::StructType::get(members, offsets, {}, block), space);
}

/// It goes through a block, as GLSL has references to nothing else.
Value FunctionTranslator::devicePointer(Value address, uint64_t offset, Type type) {
  Value place = offset == 0 ? address : make<arith::AddIOp>(address, integer(offset));
  Value block = make<spirv::ConvertUToPtrOp>(blockPointer(type, spirv::StorageClass::PhysicalStorageBuffer), place);
  return make<spirv::AccessChainOp>(block,
                                    Value(spirv::ConstantOp::getZero(builder.getI32Type(), builder.getLoc(), builder)));
}

Value FunctionTranslator::loadDevice(Value pointer) {
  auto bytes = static_cast<int32_t>(pointeeOf(pointer).getIntOrFloatBitWidth() / 8);
  auto aligned = builder.getAttr<spirv::MemoryAccessAttr>(spirv::MemoryAccess::Aligned);
  return make<spirv::LoadOp>(pointer, aligned, builder.getI32IntegerAttr(bytes));
}

void FunctionTranslator::storeDevice(Value pointer, Value value) {
  auto bytes = static_cast<int32_t>(value.getType().getIntOrFloatBitWidth() / 8);
  auto aligned = builder.getAttr<spirv::MemoryAccessAttr>(spirv::MemoryAccess::Aligned);
  make<spirv::StoreOp>(pointer, value, aligned, builder.getI32IntegerAttr(bytes));
}

/// Points to each piece of an access, the least significant first. Only a whole one may be of a float.
FunctionTranslator::Values FunctionTranslator::pointersTo(Value root, Value offset, Type type, uint64_t alignment) {
  unsigned size = type.getIntOrFloatBitWidth() / 8;
  Value address = addressOf(root, offset);
  Values pointers;
  if (isDeviceRoot(root)) {
    unsigned unit = pieceSize(type, alignment);
    for (unsigned done = 0; done < size; done += unit)
      pointers.push_back(devicePointer(address, done, unit == size ? type : builder.getIntegerType(8 * unit)));
    return pointers;
  }
  const Storage &storage = storageOf(root);
  Value first = builder.createOrFold<arith::ShRUIOp>(resizeInteger(builder, address, 32),
                                                     integer(llvm::Log2_32(storage.unit), 32));
  for (unsigned piece = 0; piece < size / storage.unit; ++piece)
    pointers.push_back(
        make<spirv::AccessChainOp>(storage.variable, builder.createOrFold<arith::AddIOp>(first, integer(piece, 32))));
  return pointers;
}

void FunctionTranslator::translateLoad(MemLoadOp op) {
  unsigned width = op.getType().getIntOrFloatBitWidth();
  Values pointers = pointersTo(op.getRoot(), op.getOffset(), op.getType(), op.getAlignment());
  Value whole;
  for (auto [position, pointer] : enumerate(pointers)) {
    Value piece = isDeviceRoot(op.getRoot()) ? loadDevice(pointer) : make<spirv::LoadOp>(pointer);
    piece = pointers.size() == 1 ? piece : resizeInteger(builder, piece, width);
    if (whole)
      piece = make<arith::OrIOp>(whole, make<arith::ShLIOp>(piece, integer(position * width / pointers.size(), width)));
    whole = piece;
  }
  mapping.map(op.getResult(), bitcast(whole, op.getType()));
}

void FunctionTranslator::translateStore(MemStoreOp op) {
  Value whole = mapping.lookup(op.getValue());
  unsigned width = whole.getType().getIntOrFloatBitWidth();
  Values pointers = pointersTo(op.getRoot(), op.getOffset(), whole.getType(), op.getAlignment());
  whole = bitcast(whole, pointers.size() == 1 ? pointeeOf(pointers.front()) : builder.getIntegerType(width));
  unsigned step = width / pointers.size();
  for (auto [position, pointer] : enumerate(pointers)) {
    Value piece = position == 0 ? whole : make<arith::ShRUIOp>(whole, integer(position * step, width));
    piece = resizeInteger(builder, piece, step);
    isDeviceRoot(op.getRoot()) ? storeDevice(pointer, piece) : write(pointer, piece);
  }
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

/// Several results travel as a struct.
Type FunctionTranslator::resultType(TypeRange types) {
  SmallVector<Type> members = map_to_vector(types, [&](Type type) { return typeOf(type); });
  return members.size() > 1 ? spirv::StructType::get(members) : members.empty() ? Type() : members.front();
}

Value FunctionTranslator::component(Value vector, gpu::Dimension dimension) {
  return make<spirv::CompositeExtractOp>(vector, static_cast<int32_t>(dimension));
}

Value FunctionTranslator::readBuiltin(StringRef name) {
  Type type = spirv::PointerType::get(VectorType::get(3, builder.getI32Type()), spirv::StorageClass::Input);
  return make<spirv::LoadOp>(make<spirv::AddressOfOp>(type, name));
}

void FunctionTranslator::translate(Block &block) {
  for (Operation &op : block.without_terminator())
    translate(&op);
}

void FunctionTranslator::translate(Operation *op) {
  Location outer = builder.getLoc();
  builder.setLoc(op->getLoc());
  Values operands = mapped(op->getOperands());
  auto gives = [&](Value value) { mapping.map(op->getResult(0), value); };
  TypeSwitch<Operation *>(op)
      .Case([&](scf::IfOp choice) { translateIf(choice); })
      .Case([&](scf::ForOp loop) { translateFor(loop); })
      .Case([&](scf::WhileOp loop) { translateWhile(loop); })
      .Case([&](MemTrapOp trap) { translateTrap(trap); })
      .Case([&](MemLoadOp load) { translateLoad(load); })
      .Case([&](MemStoreOp store) { translateStore(store); })
      .Case([&](MemAtomicOp add) {
        Value pointer = devicePointer(addressOf(add.getRoot(), add.getOffset()), 0, add.getType());
        gives(make<spirv::AtomicIAddOp>(pointer, spirv::Scope::Device, spirv::MemorySemantics::None, operands[2]));
      })
      .Case<MemLocalOp, MemTableOp>([&](auto) { gives(integer(starts.lookup(op))); })
      .Case<MemAddressOp, MemRootOp>([&](auto) { gives(operands[0]); })
      .Case([&](UndefinedOp value) { gives(make<arith::ConstantOp>(builder.getZeroAttr(typeOf(value.getType())))); })
      .Case([&](gpu::BlockIdOp id) { gives(component(readBuiltin(kGroupId), id.getDimension())); })
      .Case([&](gpu::ThreadIdOp id) { gives(component(readBuiltin(kThreadId), id.getDimension())); })
      .Case([&](gpu::BlockDimOp size) {
        Value sizes = make<spirv::ReferenceOfOp>(VectorType::get(3, builder.getI32Type()), kGroupSize);
        gives(component(sizes, size.getDimension()));
      })
      .Case([&](arith::IndexCastUIOp id) {
        gives(resizeInteger(builder, operands[0], id.getType().getIntOrFloatBitWidth()));
      })
      .Case([&](arith::SelectOp) { gives(make<arith::SelectOp>(operands[0], operands[1], operands[2])); })
      .Case([&](func::CallOp call) {
        auto flat = make<spirv::FunctionCallOp>(resultType(call.getResultTypes()), call.getCalleeAttr(), operands);
        for (auto [position, result] : enumerate(call.getResults()))
          mapping.map(result, call.getNumResults() == 1 ? flat.getReturnValue()
                                                        : Value(make<spirv::CompositeExtractOp>(
                                                              flat.getReturnValue(), static_cast<int32_t>(position))));
      })
      .Case<gpu::ReturnOp, func::ReturnOp>([&](auto) {
        if (operands.size() > 1)
          operands = {make<spirv::CompositeConstructOp>(resultType(op->getOperandTypes()), operands)};
        if (operands.empty())
          make<spirv::ReturnOp>();
        else
          make<spirv::ReturnValueOp>(operands.front());
      })
      .Default([&](Operation *) { builder.clone(*op, mapping); });
  builder.setLoc(outer);
}

void FunctionTranslator::takeWords() {
  unsigned count = source.getNumArguments();
  if (count == 0)
    return;
  bool arePushed = count <= kMaxPushedWords;
  Type word = builder.getI64Type();
  Type type = blockPointer(SmallVector<Type>(arePushed ? count : 1, word), spirv::StorageClass::PushConstant);
  OpBuilder top(entry->getParentOp());
  Value block = make<spirv::AddressOfOp>(
      spirv::GlobalVariableOp::create(top, builder.getLoc(), type, source.getName().str() + ".words"));
  auto pushed = [&](unsigned position) -> Value {
    Value member =
        make<spirv::ConstantOp>(builder.getI32Type(), builder.getI32IntegerAttr(static_cast<int32_t>(position)));
    return make<spirv::LoadOp>(make<spirv::AccessChainOp>(block, member));
  };
  Value address = arePushed ? Value() : pushed(0);
  for (auto [position, argument] : enumerate(source.getArguments()))
    mapping.map(argument, arePushed ? pushed(position) : loadDevice(devicePointer(address, 8 * position, word)));
}

LogicalResult FunctionTranslator::run() {
  bool isKernel = isa<gpu::GPUFuncOp>(source);
  Block &body = source.front();
  SmallVector<Type> parameters;
  if (!isKernel)
    parameters = map_to_vector(source.getArgumentTypes(), [&](Type type) { return typeOf(type); });
  Type result = resultType(source.getResultTypes());
  builder.setInsertionPointToEnd(module.getBody());
  FunctionType type = builder.getFunctionType(parameters, result ? TypeRange(result) : TypeRange());
  entry = make<spirv::FuncOp>(source.getName(), type).addEntryBlock();
  builder.setInsertionPointToEnd(entry);
  if (failed(planStorage()))
    return failure();
  isKernel ? takeWords() : mapping.map(body.getArguments(), entry->getArguments());
  translate(body);
  translate(body.getTerminator());
  return success();
}

LogicalResult translateFunction(FunctionOpInterface source, spirv::ModuleOp module) {
  return FunctionTranslator(source, module).run();
}

} // namespace kern::vulkan
