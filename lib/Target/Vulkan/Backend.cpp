// The Vulkan target: one SPIR-V 1.3 module with an entry point for each kernel. Views are buffer device addresses, so
// there are no descriptors. The specialization constants 0, 1 and 2 are the size of a group along x, y and z.
#include "kern/Target/Backend.h"

#include "../LLVMCodegen.h"
#include "ToSpirv.h"
#include "kern/Dialect/LowLevel.h"
#include "kern/Dialect/Ops.h"
#include "kern/Transforms/Passes.h"

#include "mlir/Dialect/SPIRV/IR/SPIRVDialect.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Target/SPIRV/SPIRVBinaryUtils.h"
#include "mlir/Target/SPIRV/Serialization.h"

#include <set>

using namespace mlir;

namespace kern::vulkan {

/// By default a group is a row of `threads`.
static void declareGroup(ImplicitLocOpBuilder &builder, int64_t threads) {
  Type triple = VectorType::get(3, builder.getI32Type());
  Type input = spirv::PointerType::get(triple, spirv::StorageClass::Input);
  spirv::GlobalVariableOp::create(builder, input, kGroupId, spirv::BuiltIn::WorkgroupId);
  spirv::GlobalVariableOp::create(builder, input, kThreadId, spirv::BuiltIn::LocalInvocationId);
  SmallVector<Attribute> sizes;
  for (int32_t axis = 0; axis < 3; ++axis) {
    auto size = spirv::SpecConstantOp::create(builder, kGroupSize.str() + "." + "xyz"[axis],
                                              builder.getIntegerAttr(builder.getI32Type(), axis == 0 ? threads : 1));
    size->setAttr("spec_id", builder.getI32IntegerAttr(axis));
    sizes.push_back(SymbolRefAttr::get(size));
  }
  spirv::SpecConstantCompositeOp::create(builder, triple, kGroupSize, builder.getArrayAttr(sizes));
}

/// Upstream's deduction misses 64-bit atomics.
static spirv::VerCapExtAttr deduceRequirements(spirv::ModuleOp code) {
  using enum spirv::Capability;
  using enum spirv::Extension;
  std::set capabilities = {Shader, Int64, PhysicalStorageBufferAddresses};
  std::set extensions = {SPV_KHR_physical_storage_buffer};
  auto require = [&](Type type) {
    auto pointer = dyn_cast<spirv::PointerType>(type);
    type = pointer ? pointer.getPointeeType() : type;
    if (auto array = dyn_cast<spirv::ArrayType>(type))
      type = array.getElementType();
    unsigned width = type.isIntOrFloat() ? type.getIntOrFloatBitWidth() : 0;
    if (type.isF64())
      capabilities.insert(Float64);
    if (width != 8 && width != 16)
      return;
    capabilities.insert(width == 8 ? Int8 : type.isF16() ? Float16 : Int16);
    if (pointer && pointer.getStorageClass() == spirv::StorageClass::PhysicalStorageBuffer)
      capabilities.insert(width == 8 ? StorageBuffer8BitAccess : StorageBuffer16BitAccess);
  };
  code.walk([&](Operation *op) {
    llvm::for_each(op->getResultTypes(), require);
    if (auto function = dyn_cast<spirv::FuncOp>(op))
      llvm::for_each(function.getArgumentTypes(), require);
    if (isa<spirv::AtomicIAddOp>(op) && op->getResult(0).getType().isInteger(64))
      capabilities.insert(Int64Atomics);
  });
  if (capabilities.contains(StorageBuffer8BitAccess))
    extensions.insert(SPV_KHR_8bit_storage);
  return spirv::VerCapExtAttr::get(spirv::Version::V_1_3, to_vector(capabilities), to_vector(extensions),
                                   code.getContext());
}

static LogicalResult lowerToSpirv(ModuleOp module) {
  module.getContext()->loadDialect<spirv::SPIRVDialect>();
  gpu::GPUModuleOp kernels = kernelsOf(module);
  if (failed(verifyLowerable(kernels)))
    return failure();
  ImplicitLocOpBuilder builder(module.getLoc(), module.getContext());
  OwningOpRef code =
      spirv::ModuleOp::create(builder, spirv::AddressingModel::PhysicalStorageBuffer64, spirv::MemoryModel::GLSL450);
  builder.setInsertionPointToEnd(code->getBody());
  int64_t threads = targetOf(module).maxGroupSize;
  for (Operation &op : *kernels.getBody())
    if (auto size = op.getAttrOfType<IntegerAttr>(low::kGroupSize))
      threads = std::min(threads, size.getInt());
  declareGroup(builder, threads);

  SmallVector<StringRef> entryPoints;
  for (Operation &op : *kernels.getBody()) {
    auto function = cast<FunctionOpInterface>(op);
    if (failed(translateFunction(function, *code)))
      return failure();
    if (isa<gpu::GPUFuncOp>(op))
      entryPoints.push_back(function.getName());
  }
  // A module needs an entry point, even if its programs launch nothing.
  if (entryPoints.empty()) {
    auto idle = spirv::FuncOp::create(builder, entryPoints.emplace_back("no.kernel"), builder.getFunctionType({}, {}));
    OpBuilder body = OpBuilder::atBlockEnd(idle.addEntryBlock());
    spirv::ReturnOp::create(body, idle.getLoc());
  }
  ArrayAttr inputs = builder.getArrayAttr(
      {SymbolRefAttr::get(builder.getContext(), kGroupId), SymbolRefAttr::get(builder.getContext(), kThreadId)});
  for (StringRef name : entryPoints)
    spirv::EntryPointOp::create(builder, spirv::ExecutionModel::GLCompute, name, inputs);
  if (failed(convertArithmetic(*code)))
    return failure();

  code->walk<WalkOrder::PostOrder, ReverseIterator>([](Operation *op) {
    if (op->getNumResults() > 0 && op->getNumRegions() == 0 && isOpTriviallyDead(op))
      op->erase();
  });
  code->setVceTripleAttr(deduceRequirements(*code));
  kernels.getBody()->clear();
  kernels.getBody()->push_back(code.release());
  return success();
}

static LogicalResult mapIndexSpace(ModuleOp module) {
  for (gpu::GPUFuncOp kernel : kernelsOf(module).getOps<gpu::GPUFuncOp>())
    if (kernel->hasAttr(low::kGroupShape))
      return kernel.emitError("the Vulkan target does not take kernels with explicit groups");
  return coarsen(module);
}

/// Makes the only composite specialization constant the size of a group. The dialect cannot decorate one.
static void decorateGroupSize(SmallVectorImpl<uint32_t> &words) {
  auto find = [&](spirv::Opcode opcode) {
    uint32_t *instruction = words.begin() + spirv::kHeaderWordCount;
    while (static_cast<spirv::Opcode>(*instruction & UINT16_MAX) != opcode)
      instruction += *instruction >> 16;
    return instruction;
  };
  words.insert(find(spirv::Opcode::OpDecorate),
               {spirv::getPrefixedOpcode(4, spirv::Opcode::OpDecorate), find(spirv::Opcode::OpSpecConstantComposite)[2],
                llvm::to_underlying(spirv::Decoration::BuiltIn), llvm::to_underlying(spirv::BuiltIn::WorkgroupSize)});
}

static FailureOr<std::string> serializeToSpirv(ModuleOp module, CodeForm /*form*/) {
  SmallVector<uint32_t, 0> words;
  if (failed(spirv::serialize(cast<spirv::ModuleOp>(kernelsOf(module).getBody()->front()), words)))
    return failure();
  decorateGroupSize(words);
  return std::string(reinterpret_cast<const char *>(words.data()), words.size_in_bytes());
}

} // namespace kern::vulkan

const kern::Backend kern::kVulkanBackend = {vulkan::mapIndexSpace, vulkan::lowerToSpirv, vulkan::serializeToSpirv};
