#include "Spirv.h"

#include "../Portable/Portable.h"
#include "../SPIRV/Module.h"
#include "../SPIRV/Translator.h"
#include "Emitter.h"
#include "kern/ABI/Launch.h"
#include "kern/Dialect/LowLevel.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using spirv::StorageClass;

namespace kern::opencl {

/// On a constant variable: its bytes. The dialect takes no plain constant as the initializer, so the binary form does.
static constexpr StringLiteral kContents = "kern.low.contents";

namespace {

/// A root becomes a pointer to bytes.
class KernelTranslator : public spv::FunctionTranslator {
public:
  using FunctionTranslator::FunctionTranslator;

private:
  Type rootType(Space space) override { return spirv::PointerType::get(builder.getI8Type(), classOf(space)); }
  std::string kernelName() override { return nameInSource(source.getName(), /*isKernel=*/true); }
  SmallVector<Type> kernelParameters() override;
  LogicalResult enter() override;
  void declareEntryPoint() override;
  Value translateOwn(Operation *op) override;
  Value loadPiece(Value root, Value offset, Type type) override { return loadAligned(pointerTo(root, offset, type)); }
  void storePiece(Value root, Value offset, Value value) override {
    storeAligned(pointerTo(root, offset, value.getType()), value);
  }
  Value applyAtomic(MemAtomicOp op) override {
    bool isGlobal = spv::spaceOf(op.getRoot()) == Space::Global;
    return atomicAt(pointerTo(op.getRoot(), mapping.lookup(op.getOffset()), op.getType()), op.getAction(),
                    mapped(op.getValues()), scopeOf(isGlobal ? op.getScope() : Scope::Group), op.getIsUnsigned());
  }
  spirv::MemorySemantics orderedMemory() override {
    using enum spirv::MemorySemantics;
    return WorkgroupMemory | CrossWorkgroupMemory;
  }

  static StorageClass classOf(Space space) {
    return space == Space::Global   ? StorageClass::CrossWorkgroup
           : space == Space::Shared ? StorageClass::Workgroup
           : space == Space::Local  ? StorageClass::Function
                                    : StorageClass::UniformConstant;
  }
  Type wordsOf(uint64_t bytes) {
    return spirv::ArrayType::get(builder.getI64Type(), std::max<uint64_t>(llvm::divideCeil(bytes, 8), 1));
  }
  Value pointingTo(Value pointer, Type type) {
    type = spirv::PointerType::get(type, cast<spirv::PointerType>(pointer.getType()).getStorageClass());
    return type == pointer.getType() ? pointer : make<spirv::BitcastOp>(type, pointer);
  }
  Value step(Value pointer, Value count) {
    return make<spirv::PtrAccessChainOp>(pointer.getType(), pointer, count, ValueRange());
  }
  Value pointerTo(Value root, Value offset, Type type) {
    Value start = mapping.lookup(root);
    return pointingTo(make<spirv::InBoundsPtrAccessChainOp>(start.getType(), start, offset, ValueRange()), type);
  }
  bool hasGroups() { return source->hasAttr(low::kGroupShape); }
  size_t rootCount() { return count_if(source.getArgumentTypes(), llvm::IsaPred<RootType>); }
  bool takesWordsInBuffer() { return rootCount() + source.getNumArguments() + hasGroups() > kMaxOpenCLParameters; }
  Value position(spirv::BuiltIn name, gpu::Dimension dimension) {
    return make<spirv::CompositeExtractOp>(readBuiltin(name, VectorType::get(3, builder.getI64Type())),
                                           static_cast<int32_t>(dimension));
  }
  Value tableOf(MemTableOp op);
};

} // namespace

SmallVector<Type> KernelTranslator::kernelParameters() {
  Type word = builder.getI64Type();
  SmallVector<Type> types(rootCount(), rootType(Space::Global));
  if (takesWordsInBuffer())
    types.push_back(spirv::PointerType::get(word, StorageClass::CrossWorkgroup));
  else
    types.append(source.getNumArguments(), word);
  if (hasGroups())
    types.push_back(spirv::PointerType::get(word, StorageClass::Workgroup));
  return types;
}

LogicalResult KernelTranslator::enter() {
  auto visit = [](MemTableOp table) -> WalkResult {
    // A constant is one instruction, whose length has 16 bits.
    constexpr int64_t kMostBytes = int64_t{UINT16_MAX - 3} * 8;
    int64_t bytes = table.getValues().size() * spv::bytesOf(table.getValues().getElementType());
    if (bytes <= kMostBytes)
      return WalkResult::advance();
    return table.emitError() << "this table takes " << bytes << " bytes, but SPIR-V has room for " << kMostBytes
                             << "; pass it as a view";
  };
  if (source.walk(visit).wasInterrupted())
    return failure();
  if (!isKernel())
    return success();
  ValueRange words = function.getArguments().drop_front(rootCount());
  auto *buffer = function.getArguments().begin();
  for (auto [position, argument] : enumerate(source.getArguments())) {
    Value word = takesWordsInBuffer() ? loadAligned(step(words.front(), integer(position))) : words[position];
    mapping.map(argument, isa<RootType>(argument.getType()) ? step(*buffer++, word) : word);
  }
  return success();
}

void KernelTranslator::declareEntryPoint() {
  FunctionTranslator::declareEntryPoint(spirv::ExecutionModel::Kernel);
  declareMode(spirv::ExecutionMode::ContractionOff);
  if (auto threads = source->getAttrOfType<IntegerAttr>(low::kGroupSize); threads && hasGroups())
    declareMode(spirv::ExecutionMode::LocalSize, {static_cast<int32_t>(threads.getInt()), 1, 1});
}

Value KernelTranslator::tableOf(MemTableOp op) {
  StringAttr contents = builder.getStringAttr(spv::contentsOf(op));
  auto variables = module.getOps<spirv::GlobalVariableOp>();
  auto same =
      find_if(variables, [&](spirv::GlobalVariableOp variable) { return variable->getAttr(kContents) == contents; });
  std::string name =
      same != variables.end() ? (*same).getName().str() : "table." + std::to_string(range_size(variables));
  Value address = global(name, wordsOf(contents.size()), StorageClass::UniformConstant);
  module.lookupSymbol(name)->setAttr(kContents, contents);
  return address;
}

Value KernelTranslator::translateOwn(Operation *op) {
  auto asRoot = [&](Value pointer) { return pointingTo(pointer, builder.getI8Type()); };
  return TypeSwitch<Operation *, Value>(op)
      .Case([&](MemLocalOp local) { return asRoot(makeVariable(wordsOf(local.getSize()))); })
      .Case([&](MemTableOp table) { return asRoot(tableOf(table)); })
      .Case([&](MemSharedOp) {
        return asRoot(op->hasAttr(portable::kVotes) ? global(function.getName() + ".votes",
                                                             wordsOf(portable::kVoteBytes), StorageClass::Workgroup)
                                                    : function.getArguments().back());
      })
      .Case([&](MemAddressOp address) {
        return make<spirv::ConvertPtrToUOp>(builder.getI64Type(), mapping.lookup(address.getRoot()));
      })
      .Case([&](gpu::BlockIdOp id) { return position(spirv::BuiltIn::WorkgroupId, id.getDimension()); })
      .Case([&](gpu::BlockDimOp size) { return position(spirv::BuiltIn::WorkgroupSize, size.getDimension()); })
      .Case([&](gpu::ThreadIdOp id) { return position(spirv::BuiltIn::LocalInvocationId, id.getDimension()); })
      .Default(Value());
}

LogicalResult convertToSpirv(gpu::GPUModuleOp kernels) {
  if (failed(spv::verifyTranslatable(kernels)))
    return failure();
  OpBuilder builder(kernels.getContext());
  OwningOpRef code = spirv::ModuleOp::create(builder, kernels.getLoc(), spirv::AddressingModel::Physical64,
                                             spirv::MemoryModel::OpenCL);
  for (Operation &op : *kernels.getBody())
    if (failed(KernelTranslator(cast<FunctionOpInterface>(op), *code).run()))
      return failure();
  if (failed(spv::finishFunctions(*code, spirv::ExecutionModel::Kernel)))
    return failure();
  spv::Capabilities capabilities = spv::capabilitiesUsedBy(*code);
  capabilities.insert({spirv::Capability::Addresses, spirv::Capability::Kernel});
  code->setVceTripleAttr(spirv::VerCapExtAttr::get(spirv::Version::V_1_0, to_vector(capabilities),
                                                   ArrayRef<spirv::Extension>(), kernels.getContext()));
  kernels.getBody()->clear();
  kernels.getBody()->push_back(code.release());
  return success();
}

FailureOr<std::string> serializeSpirv(spirv::ModuleOp code) {
  SmallVector<StringAttr> tables;
  for (spirv::GlobalVariableOp variable : code.getOps<spirv::GlobalVariableOp>())
    if (Attribute contents = variable->removeAttr(kContents))
      tables.push_back(cast<StringAttr>(contents));
  FailureOr<spv::Binary> binary = spv::Binary::serialize(code);
  if (failed(binary))
    return failure();

  using enum spirv::Opcode;
  const StringAttr *table = tables.begin();
  for (auto at = binary->instructions.begin(); table != tables.end(); ++at) {
    spv::Binary::Instruction &variable = *at;
    if (!spv::Binary::is(variable, OpVariable) || variable[3] != llvm::to_underlying(StorageClass::UniformConstant))
      continue;
    uint32_t array = binary->type(variable[1])[3];
    uint32_t word = binary->type(array)[2];
    SmallVector<uint32_t> elements;
    for (StringRef rest = (table++)->getValue(); !rest.empty(); rest = rest.drop_front(8))
      elements.push_back(binary->define(
          at, OpConstant, word,
          {llvm::support::endian::read32le(rest.data()), llvm::support::endian::read32le(rest.data() + 4)}));
    variable.push_back(binary->define(at, OpConstantComposite, array, elements));
  }
  return binary->bytes();
}

} // namespace kern::opencl
