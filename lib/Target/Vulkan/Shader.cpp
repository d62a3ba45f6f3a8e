#include "Shader.h"

#include "../Portable/Portable.h"
#include "../SPIRV/Translator.h"
#include "kern/ABI/Launch.h"
#include "kern/Dialect/LowLevel.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using kern::spv::bytesOf;
using kern::spv::spaceOf;

namespace kern::vulkan {
namespace {

/// A root becomes an i64: a device address if it is global, else the offset at which it starts in its variable.
class ShaderTranslator : public spv::FunctionTranslator {
public:
  using FunctionTranslator::FunctionTranslator;

private:
  /// The array of integers that holds shared memory, local arrays or tables.
  struct Storage {
    Space space = Space::Local;
    uint64_t size = 0;
    unsigned narrowest = 8; ///< The bytes of its accesses.
    unsigned widest = 0;
    unsigned widestAtomic = 0;
    unsigned unit = 0; ///< The bytes in an element.
    std::string contents;
    Value variable;
  };

  /// A few bytes within an element.
  struct Part {
    Value pointer;
    Value shift;
    Value mask; ///< Its bits are set.
  };

  Type rootType(Space) override { return builder.getI64Type(); }
  std::string kernelName() override { return source.getName().str(); }
  SmallVector<Type> kernelParameters() override { return {}; }
  LogicalResult enter() override;
  void declareEntryPoint() override;
  Value translateOwn(Operation *op) override;
  unsigned pieceOf(Value root, Type type, uint64_t alignment) override;
  Value loadPiece(Value root, Value offset, Type type) override;
  void storePiece(Value root, Value offset, Value value) override;
  Value applyAtomic(MemAtomicOp op) override;
  spirv::MemorySemantics orderedMemory() override {
    using enum spirv::MemorySemantics;
    return WorkgroupMemory | UniformMemory;
  }

  Value resize(Value x, unsigned bytes) { return spv::resizeInteger(builder, x, 8 * bytes); }
  Value addressOf(Value root, Value offset) {
    return builder.createOrFold<arith::AddIOp>(mapping.lookup(root), offset);
  }
  Storage &storageOf(Value root);
  LogicalResult place(Operation *allocation);
  void declare(Storage &storage);
  void takeWords();
  Type blockPointer(ArrayRef<Type> members, spirv::StorageClass space, bool isMemberCoherent = false);
  Value devicePointer(Value address, Type type, bool isMemberCoherent);
  Value elementAt(Value root, Value offset);
  Part partAt(Value root, Value offset, unsigned bytes);
  Value atomicOnPart(MemAtomicOp op);
  Value position(spirv::BuiltIn name, gpu::Dimension dimension);
  Value lane() { return readBuiltin(spirv::BuiltIn::SubgroupLocalInvocationId, builder.getI32Type()); }
  Value ballot(SyncBallotOp op);
  Value shuffle(SyncShuffleOp op);

  /// By the root that has it to itself, or by the type of the roots that share it.
  llvm::MapVector<const void *, Storage> storages;
  DenseMap<Value, const void *> keys;
  DenseMap<Operation *, uint64_t> starts;
  bool isCoherent = false;
  uint64_t warpSize = 0; ///< If the kernel uses its warps.
};

} // namespace

//===----------------------------------------------------------------------===//
// Variables
//===----------------------------------------------------------------------===//

static bool isVotes(Value root) { return root.getDefiningOp() && root.getDefiningOp()->hasAttr(portable::kVotes); }

/// A pointer to a variable cannot be chosen at run time, so the roots of one space that may be share a variable.
ShaderTranslator::Storage &ShaderTranslator::storageOf(Value root) {
  const void *&key = keys[root];
  if (!key) {
    bool isAlone = isVotes(root) || (isa_and_present<MemLocalOp, MemTableOp>(root.getDefiningOp()) &&
                                     all_of(root.getUsers(), llvm::IsaPred<MemLoadOp, MemStoreOp>));
    key = isAlone ? root.getAsOpaquePointer() : root.getType().getAsOpaquePointer();
  }
  Storage &storage = storages[key];
  storage.space = spaceOf(root);
  storage.size = isVotes(root) ? portable::kVoteBytes : storage.size;
  return storage;
}

LogicalResult ShaderTranslator::place(Operation *allocation) {
  Storage &storage = storageOf(allocation->getResult(0));
  uint64_t start = starts[allocation] = storage.size;
  auto table = dyn_cast<MemTableOp>(allocation);
  uint64_t size = table ? table.getValues().size() * bytesOf(table.getValues().getElementType())
                        : cast<MemLocalOp>(allocation).getSize();
  storage.size += llvm::alignTo(std::max<uint64_t>(size, 1), 8);
  // A constant is one instruction, whose length has 16 bits.
  uint64_t most = table ? uint64_t{UINT16_MAX - 3} * storage.narrowest : INT32_MAX;
  if (size > most || storage.size > most)
    return allocation->emitError() << "this " << (table ? "table" : "local array") << " takes " << size
                                   << " bytes, but Vulkan has room for " << llvm::alignDown(most, 8) - start
                                   << "; pass it as a view";
  if (table)
    storage.contents += spv::contentsOf(table);
  return success();
}

/// An element is as narrow as the narrowest access. But it has to hold the widest atomic, and a few bytes must not slow
/// down the words beside them. Lavapipe takes minutes to compile a local array of many more than kMostElements.
void ShaderTranslator::declare(Storage &storage) {
  constexpr uint64_t kMostElements = 2048;
  bool isShared = storage.space == Space::Shared;
  storage.unit = std::max({storage.narrowest, std::min(storage.widest, 4U), storage.widestAtomic});
  while (storage.space == Space::Local && storage.unit < 8 && storage.size > kMostElements * storage.unit)
    storage.unit *= 2;
  Type element = builder.getIntegerType(8 * storage.unit);
  auto count = static_cast<int64_t>(std::max<uint64_t>(storage.size / storage.unit, 1));
  if (isShared) {
    bool isFixed = storage.size != 0;
    storage.variable =
        global(isFixed ? "votes" : "shared." + std::to_string(8 * storage.unit),
               spirv::ArrayType::get(element, isFixed ? count : kSharedLength), spirv::StorageClass::Workgroup);
    return;
  }
  Attribute initial;
  if (!storage.contents.empty())
    initial = DenseElementsAttr::getFromRawBuffer(RankedTensorType::get(count, element),
                                                  ArrayRef(storage.contents.data(), storage.contents.size()));
  storage.variable = makeVariable(spirv::ArrayType::get(element, count), initial);
}

void ShaderTranslator::takeWords() {
  unsigned count = source.getNumArguments();
  if (count == 0)
    return;
  bool arePushed = count <= kMaxPushedWords;
  Type word = builder.getI64Type();
  constexpr auto kSpace = spirv::StorageClass::PushConstant;
  Type type = blockPointer(SmallVector<Type>(arePushed ? count : 1, word), kSpace);
  Value block = global(source.getName() + ".words", cast<spirv::PointerType>(type).getPointeeType(), kSpace);
  auto pushed = [&](unsigned position) -> Value {
    Value member =
        make<spirv::ConstantOp>(builder.getI32Type(), builder.getI32IntegerAttr(static_cast<int32_t>(position)));
    return make<spirv::LoadOp>(make<spirv::AccessChainOp>(block, member));
  };
  Value address = arePushed ? Value() : pushed(0);
  for (auto [position, argument] : enumerate(source.getArguments()))
    mapping.map(argument,
                arePushed ? pushed(position) : loadAligned(devicePointer(plus(address, 8 * position), word, false)));
}

LogicalResult ShaderTranslator::enter() {
  auto kernel = dyn_cast<gpu::GPUFuncOp>(*source);
  isCoherent = kernel ? portable::passesDataGlobally(kernel)
                      : any_of(source->getBlock()->getOps<gpu::GPUFuncOp>(), portable::passesDataGlobally);
  if (auto lanes = source->getAttrOfType<IntegerAttr>(low::kWarpSize))
    warpSize = lanes.getInt();

  auto note = [&](Value root, unsigned bytes, bool isAtomic = false) {
    if (spaceOf(root) == Space::Global)
      return;
    Storage &storage = storageOf(root);
    storage.narrowest = std::min(storage.narrowest, bytes);
    storage.widest = std::max(storage.widest, bytes);
    storage.widestAtomic = std::max(storage.widestAtomic, isAtomic ? bytes : 0);
  };
  source.walk([&](Operation *op) {
    if (auto load = dyn_cast<MemLoadOp>(op))
      note(load.getRoot(), spv::pieceSize(load.getType(), load.getAlignment()));
    else if (auto store = dyn_cast<MemStoreOp>(op))
      note(store.getRoot(), spv::pieceSize(store.getValue().getType(), store.getAlignment()));
    else if (auto atomic = dyn_cast<MemAtomicOp>(op))
      note(atomic.getRoot(), bytesOf(atomic.getType()), /*isAtomic=*/true);
  });
  auto visit = [&](Operation *op) { return isa<MemLocalOp, MemTableOp>(op) ? place(op) : WalkResult::advance(); };
  if (source.walk(visit).wasInterrupted())
    return failure();
  for (Storage &storage : make_second_range(storages))
    declare(storage);
  if (kernel)
    takeWords();
  return success();
}

void ShaderTranslator::declareEntryPoint() {
  FunctionTranslator::declareEntryPoint(spirv::ExecutionModel::GLCompute);
  if (warpSize != 0)
    declareMode(spirv::ExecutionMode::SubgroupUniformControlFlowKHR);
}

//===----------------------------------------------------------------------===//
// Accesses
//===----------------------------------------------------------------------===//

/// A pointer to a block whose members are 8 bytes apart.
Type ShaderTranslator::blockPointer(ArrayRef<Type> members, spirv::StorageClass space, bool isMemberCoherent) {
  auto offsets = map_to_vector(llvm::seq<uint32_t>(members.size()), [](uint32_t position) { return 8 * position; });
  SmallVector<spirv::StructType::MemberDecorationInfo> decorations;
  if (isMemberCoherent)
    decorations.emplace_back(0, spirv::Decoration::Coherent, builder.getUnitAttr());
  spirv::StructType::StructDecorationInfo block(spirv::Decoration::Block, builder.getUnitAttr());
  return spirv::PointerType::get(spirv::StructType::get(members, offsets, decorations, block), space);
}

/// It goes through a block, as GLSL has references to nothing else.
Value ShaderTranslator::devicePointer(Value address, Type type, bool isMemberCoherent) {
  Type block = blockPointer(type, spirv::StorageClass::PhysicalStorageBuffer, isMemberCoherent);
  return make<spirv::AccessChainOp>(make<spirv::ConvertUToPtrOp>(block, address),
                                    Value(spirv::ConstantOp::getZero(builder.getI32Type(), builder.getLoc(), builder)));
}

Value ShaderTranslator::elementAt(Value root, Value offset) {
  const Storage &storage = storageOf(root);
  Value index = builder.createOrFold<arith::ShRUIOp>(resize(addressOf(root, offset), 4),
                                                     integer(llvm::Log2_32(storage.unit), 32));
  return make<spirv::AccessChainOp>(storage.variable, index);
}

ShaderTranslator::Part ShaderTranslator::partAt(Value root, Value offset, unsigned bytes) {
  unsigned unit = storageOf(root).unit;
  Value within = make<arith::AndIOp>(resize(offset, unit), integer(unit - 1, 8 * unit));
  Value shift = make<arith::ShLIOp>(within, integer(3, 8 * unit));
  return {elementAt(root, offset), shift,
          make<arith::ShLIOp>(integer(llvm::maxUIntN(uint64_t{8} * bytes), 8 * unit), shift)};
}

unsigned ShaderTranslator::pieceOf(Value root, Type type, uint64_t alignment) {
  unsigned bytes = spv::pieceSize(type, alignment);
  return spaceOf(root) == Space::Global ? bytes : std::min(bytes, storageOf(root).unit);
}

Value ShaderTranslator::loadPiece(Value root, Value offset, Type type) {
  if (spaceOf(root) == Space::Global)
    return loadAligned(devicePointer(addressOf(root, offset), type, isCoherent));
  if (bytesOf(type) == storageOf(root).unit)
    return bitcast(make<spirv::LoadOp>(elementAt(root, offset)), type);
  // Other threads may be writing the rest of the element.
  Part part = partAt(root, offset, bytesOf(type));
  Value element = spaceOf(root) == Space::Shared
                      ? atomicAt(part.pointer, AtomicAction::Load, {}, spirv::Scope::Workgroup)
                      : make<spirv::LoadOp>(part.pointer);
  return bitcast(resize(make<arith::ShRUIOp>(element, part.shift), bytesOf(type)), type);
}

void ShaderTranslator::storePiece(Value root, Value offset, Value value) {
  if (spaceOf(root) == Space::Global)
    return storeAligned(devicePointer(addressOf(root, offset), value.getType(), isCoherent), value);
  unsigned bytes = bytesOf(value.getType());
  unsigned unit = storageOf(root).unit;
  value = bitcast(value, builder.getIntegerType(8 * bytes));
  if (bytes == unit) {
    make<spirv::StoreOp>(elementAt(root, offset), value);
    return;
  }
  // Only bits that the value lacks are cleared, so threads that store one value never see another.
  Part part = partAt(root, offset, bytes);
  Value bits = make<arith::ShLIOp>(resize(value, unit), part.shift);
  Value kept = make<arith::OrIOp>(make<spirv::NotOp>(part.mask), bits);
  if (spaceOf(root) != Space::Shared) {
    Value rest = make<arith::AndIOp>(make<spirv::LoadOp>(part.pointer), kept);
    make<spirv::StoreOp>(part.pointer, make<arith::OrIOp>(rest, bits));
    return;
  }
  atomicAt(part.pointer, AtomicAction::And, kept, spirv::Scope::Workgroup);
  atomicAt(part.pointer, AtomicAction::Or, bits, spirv::Scope::Workgroup);
}

/// An atomic of 32 bits, where shared memory has elements of 64.
Value ShaderTranslator::atomicOnPart(MemAtomicOp op) {
  Value offset = mapping.lookup(op.getOffset());
  if (op.getAction() == AtomicAction::Load)
    return loadPiece(op.getRoot(), offset, op.getType());
  Values values = mapped(op.getValues());
  auto update = [&](Value old) -> Value {
    switch (op.getAction()) {
    case AtomicAction::Add:
      return make<arith::AddIOp>(old, values[0]);
    case AtomicAction::Min:
      return op.getIsUnsigned() ? Value(make<arith::MinUIOp>(old, values[0])) : make<arith::MinSIOp>(old, values[0]);
    case AtomicAction::Max:
      return op.getIsUnsigned() ? Value(make<arith::MaxUIOp>(old, values[0])) : make<arith::MaxSIOp>(old, values[0]);
    case AtomicAction::And:
      return make<arith::AndIOp>(old, values[0]);
    case AtomicAction::Or:
      return make<arith::OrIOp>(old, values[0]);
    case AtomicAction::Xor:
      return make<arith::XOrIOp>(old, values[0]);
    case AtomicAction::CompareExchange:
      return make<arith::SelectOp>(make<arith::CmpIOp>(arith::CmpIPredicate::eq, old, values[0]), values[1], old);
    default:
      return values[0];
    }
  };
  Value result = makeVariable(op.getType());
  emitLoop([&]() -> Value {
    Part part = partAt(op.getRoot(), offset, 4);
    Value element = atomicAt(part.pointer, AtomicAction::Load, {}, spirv::Scope::Workgroup);
    Value old = resize(make<arith::ShRUIOp>(element, part.shift), 4);
    make<spirv::StoreOp>(result, old);
    Value change = make<arith::ShLIOp>(resize(make<arith::XOrIOp>(old, update(old)), 8), part.shift);
    Values pair = {element, make<arith::XOrIOp>(element, change)};
    Value seen = atomicAt(part.pointer, AtomicAction::CompareExchange, pair, spirv::Scope::Workgroup);
    return make<arith::CmpIOp>(arith::CmpIPredicate::ne, seen, element);
  });
  return make<spirv::LoadOp>(result);
}

Value ShaderTranslator::applyAtomic(MemAtomicOp op) {
  bool isGlobal = spaceOf(op.getRoot()) == Space::Global;
  if (!isGlobal && storageOf(op.getRoot()).unit != bytesOf(op.getType()))
    return atomicOnPart(op);
  Value offset = mapping.lookup(op.getOffset());
  Value pointer = isGlobal ? devicePointer(addressOf(op.getRoot(), offset), op.getType(), /*isMemberCoherent=*/true)
                           : elementAt(op.getRoot(), offset);
  return atomicAt(pointer, op.getAction(), mapped(op.getValues()), scopeOf(isGlobal ? op.getScope() : Scope::Group),
                  op.getIsUnsigned());
}

//===----------------------------------------------------------------------===//
// Positions and warps
//===----------------------------------------------------------------------===//

Value ShaderTranslator::position(spirv::BuiltIn name, gpu::Dimension dimension) {
  Type triple = VectorType::get(3, builder.getI32Type());
  Value all = name == spirv::BuiltIn::WorkgroupSize ? make<spirv::ReferenceOfOp>(triple, kGroupSizes)
                                                    : readBuiltin(name, triple);
  return make<spirv::CompositeExtractOp>(all, static_cast<int32_t>(dimension));
}

Value ShaderTranslator::ballot(SyncBallotOp op) {
  Value words = make<spirv::GroupNonUniformBallotOp>(VectorType::get(4, builder.getI32Type()), spirv::Scope::Subgroup,
                                                     mapping.lookup(op.getCondition()));
  Value lanes = resize(make<spirv::CompositeExtractOp>(words, 0), bytesOf(op.getType()));
  if (warpSize <= 32)
    return lanes;
  return make<arith::OrIOp>(lanes,
                            make<arith::ShLIOp>(resize(make<spirv::CompositeExtractOp>(words, 1), 8), integer(32)));
}

/// Every kind and type goes through the one shuffle that needs no further feature.
Value ShaderTranslator::shuffle(SyncShuffleOp op) {
  Value from = mapping.lookup(op.getAmount());
  if (op.getDirection() == Direction::Xor) {
    from = make<arith::XOrIOp>(lane(), from);
  } else if (op.getDirection() != Direction::Index) {
    from = op.getDirection() == Direction::Up ? Value(make<arith::SubIOp>(lane(), from))
                                              : make<arith::AddIOp>(lane(), from);
    from = make<arith::SelectOp>(make<arith::CmpIOp>(arith::CmpIPredicate::ult, from, integer(warpSize, 32)), from,
                                 lane());
  }
  unsigned width = op.getType().getIntOrFloatBitWidth();
  Value bits = bitcast(mapping.lookup(op.getValue()), builder.getIntegerType(width));
  auto move = [&](Value x) {
    Value word =
        make<spirv::GroupNonUniformShuffleOp>(builder.getI32Type(), spirv::Scope::Subgroup, resize(x, 4), from);
    return spv::resizeInteger(builder, word, width);
  };
  Value moved = move(bits);
  if (width == 64)
    moved = make<arith::OrIOp>(moved, make<arith::ShLIOp>(move(make<arith::ShRUIOp>(bits, integer(32))), integer(32)));
  return bitcast(moved, op.getType());
}

Value ShaderTranslator::translateOwn(Operation *op) {
  return TypeSwitch<Operation *, Value>(op)
      .Case<MemLocalOp, MemTableOp, MemSharedOp>([&](auto) { return integer(starts.lookup(op)); })
      .Case([&](MemAddressOp address) { return mapping.lookup(address.getRoot()); })
      .Case([&](gpu::BlockIdOp id) { return position(spirv::BuiltIn::WorkgroupId, id.getDimension()); })
      .Case([&](gpu::BlockDimOp size) { return position(spirv::BuiltIn::WorkgroupSize, size.getDimension()); })
      .Case([&](gpu::ThreadIdOp id) -> Value {
        if (warpSize == 0)
          return position(spirv::BuiltIn::LocalInvocationId, id.getDimension());
        // Nothing says that a sub-group is a run of the driver's own ids.
        Value warp = readBuiltin(spirv::BuiltIn::SubgroupId, builder.getI32Type());
        return make<arith::AddIOp>(make<arith::MulIOp>(warp, integer(warpSize, 32)), lane());
      })
      .Case([&](SyncBallotOp vote) { return ballot(vote); })
      .Case([&](SyncShuffleOp exchange) { return shuffle(exchange); })
      .Default(Value());
}

LogicalResult translateFunction(FunctionOpInterface source, spirv::ModuleOp module) {
  return ShaderTranslator(source, module).run();
}

} // namespace kern::vulkan
