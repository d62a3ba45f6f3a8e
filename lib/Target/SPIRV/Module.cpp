#include "Module.h"

#include "../Portable/Portable.h"
#include "Translator.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Target/SPIRV/SPIRVBinaryUtils.h"
#include "mlir/Target/SPIRV/Serialization.h"

using namespace mlir;

namespace kern::spv {

static WalkResult verifySpirvLimits(Operation *op) {
  constexpr unsigned kMostParameters = 255;
  if (auto function = dyn_cast<func::FuncOp>(op); function && function.getNumArguments() > kMostParameters)
    return op->emitError() << "SPIR-V cannot pass more than " << kMostParameters
                           << " numbers to a function; do not mark it 'outline'";
  // SPIR-V allows 1023 levels, and a trap or an atomic may add one.
  constexpr unsigned kMostNested = 1022;
  unsigned depth = 0;
  for (Operation *outer = op; op->getNumRegions() > 0 && isa<scf::SCFDialect>(outer->getDialect());
       outer = outer->getParentOp())
    ++depth;
  if (depth > kMostNested)
    return op->emitError() << "SPIR-V cannot nest more than " << kMostNested << " branches and loops";
  return WalkResult::advance();
}

LogicalResult verifyTranslatable(gpu::GPUModuleOp kernels) {
  kernels.getContext()->loadDialect<spirv::SPIRVDialect>();
  return failure(failed(portable::verify(kernels)) ||
                 kernels.walk<WalkOrder::PreOrder>(verifySpirvLimits).wasInterrupted());
}

LogicalResult finishFunctions(spirv::ModuleOp code, spirv::ExecutionModel model) {
  // A module needs an entry point, even if its programs launch nothing.
  if (code.getOps<spirv::EntryPointOp>().empty()) {
    auto builder = ImplicitLocOpBuilder::atBlockEnd(code.getLoc(), code.getBody());
    auto idle = spirv::FuncOp::create(builder, "no_kernel", builder.getFunctionType({}, {}));
    spirv::EntryPointOp::create(builder, model, idle, ArrayRef<Attribute>());
    builder.setInsertionPointToEnd(idle.addEntryBlock());
    spirv::ReturnOp::create(builder);
  }
  if (failed(convertArithmetic(code)))
    return failure();
  code.walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() > 0 && op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
  });
  return success();
}

Capabilities capabilitiesUsedBy(spirv::ModuleOp code) {
  using enum spirv::Capability;
  Capabilities capabilities;
  auto require = [&](Type type) {
    auto pointer = dyn_cast<spirv::PointerType>(type);
    while (auto inner = dyn_cast<spirv::PointerType>(type))
      type = inner.getPointeeType();
    if (auto array = dyn_cast<spirv::ArrayType>(type))
      type = array.getElementType();
    type = getElementTypeOrSelf(type);
    if (type.isF64() || type.isInteger(64))
      capabilities.insert(type.isF64() ? Float64 : Int64);
    if (!type.isInteger(8) && !type.isInteger(16))
      return;
    capabilities.insert(type.isInteger(8) ? Int8 : Int16);
    if (pointer && pointer.getStorageClass() == spirv::StorageClass::PhysicalStorageBuffer)
      capabilities.insert(type.isInteger(8) ? StorageBuffer8BitAccess : StorageBuffer16BitAccess);
  };
  code.walk([&](Operation *op) {
    llvm::for_each(op->getResultTypes(), require);
    if (auto function = dyn_cast<spirv::FuncOp>(op))
      llvm::for_each(function.getArgumentTypes(), require);
    if (auto variable = dyn_cast<spirv::GlobalVariableOp>(op))
      require(variable.getType());
    if (op->getName().stripDialect().starts_with("Atomic") && op->getResult(0).getType().isInteger(64))
      capabilities.insert(Int64Atomics);
    if (isa<spirv::GroupNonUniformBallotOp, spirv::GroupNonUniformShuffleOp>(op))
      capabilities.insert(isa<spirv::GroupNonUniformBallotOp>(op) ? GroupNonUniformBallot : GroupNonUniformShuffle);
  });
  return capabilities;
}

FailureOr<Binary> Binary::serialize(spirv::ModuleOp code) {
  SmallVector<uint32_t, 0> words;
  if (failed(spirv::serialize(code, words)))
    return failure();
  Binary binary{.header = to_vector(ArrayRef(words).take_front(spirv::kHeaderWordCount))};
  for (ArrayRef rest = ArrayRef(words).drop_front(spirv::kHeaderWordCount); !rest.empty();) {
    Instruction &instruction = binary.instructions.emplace_back(rest.take_front(rest.front() >> 16));
    rest = rest.drop_front(instruction.size());
    instruction[0] &= UINT16_MAX;
    constexpr uint32_t kAtomicLoad = 227;
    if (is(instruction, spirv::Opcode::OpAtomicIIncrement))
      instruction[0] = kAtomicLoad;
  }
  return binary;
}

Binary::Position Binary::find(spirv::Opcode opcode) {
  return find_if(instructions, [&](const Instruction &instruction) { return is(instruction, opcode); });
}

const Binary::Instruction &Binary::type(uint32_t id) {
  return *find_if(instructions, [&](const Instruction &instruction) {
    return instruction[0] >= llvm::to_underlying(spirv::Opcode::OpTypeVoid) &&
           instruction[0] <= llvm::to_underlying(spirv::Opcode::OpTypeFunction) && instruction[1] == id;
  });
}

uint32_t Binary::define(Position before, spirv::Opcode opcode, uint32_t type, ArrayRef<uint32_t> operands) {
  uint32_t &bound = header[3];
  append_range(*instructions.insert(before, {llvm::to_underlying(opcode), type, bound}), operands);
  return bound++;
}

std::string Binary::bytes() const {
  SmallVector<uint32_t> words = header;
  for (const Instruction &instruction : instructions) {
    words.push_back(instruction[0] | instruction.size() << 16);
    append_range(words, drop_begin(instruction));
  }
  return {reinterpret_cast<const char *>(words.data()), words.size_in_bytes()};
}

} // namespace kern::spv
