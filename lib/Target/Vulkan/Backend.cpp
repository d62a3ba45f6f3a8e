// The Vulkan target: one SPIR-V 1.3 module with an entry point for each kernel. ABI/Launch.h says how they are called.
#include "kern/Target/Backend.h"

#include "../LLVMCodegen.h"
#include "../Portable/Portable.h"
#include "../SPIRV/Module.h"
#include "Nesting.h"
#include "Shader.h"
#include "kern/ABI/Launch.h"
#include "kern/Dialect/LowLevel.h"

using namespace mlir;

namespace kern::vulkan {

static LogicalResult mapForVulkan(ModuleOp module) {
  return success(succeeded(portable::mapIndexSpace(module, kMostReturns)) &&
                 succeeded(limitNesting(kernelsOf(module))));
}

/// The defaults suit the smallest kernel, for those who run the module by themselves.
static void declareConstants(ImplicitLocOpBuilder &builder, gpu::GPUModuleOp kernels) {
  int64_t threads = targetOf(kernels).maxGroupSize;
  for (gpu::GPUFuncOp kernel : kernels.getOps<gpu::GPUFuncOp>())
    if (auto size = kernel->getAttrOfType<IntegerAttr>(low::kGroupSize))
      threads = std::min(threads, size.getInt());
  auto declare = [&](const Twine &name, VulkanConstant id, int64_t value) -> Attribute {
    auto constant =
        spirv::SpecConstantOp::create(builder, name.str(), builder.getIntegerAttr(builder.getI32Type(), value));
    constant->setAttr("spec_id", builder.getI32IntegerAttr(id));
    return SymbolRefAttr::get(constant);
  };
  constexpr int64_t kLeastSharedBytes = 16 << 10;
  declare("shared.bytes", kSharedBytes, kLeastSharedBytes - low::kSharedAlignment);
  ArrayAttr sizes =
      builder.getArrayAttr({declare(kGroupSizes + ".x", kGroupSizeX, threads),
                            declare(kGroupSizes + ".y", kGroupSizeY, 1), declare(kGroupSizes + ".z", kGroupSizeZ, 1)});
  spirv::SpecConstantCompositeOp::create(builder, VectorType::get(3, builder.getI32Type()), kGroupSizes, sizes);
}

/// Asks for IEEE's rules, as far as the target has them, at each width that the module computes in.
static void controlFloats(spirv::ModuleOp code, const TargetDescription &target, spv::Capabilities &capabilities) {
  std::set<int32_t> widths;
  code.walk([&](Operation *op) {
    for (Type type : op->getResultTypes())
      if (isa<FloatType>(type))
        widths.insert(static_cast<int32_t>(type.getIntOrFloatBitWidth()));
  });
  OpBuilder builder = OpBuilder::atBlockEnd(code.getBody());
  auto ask = [&](StringRef feature, spirv::ExecutionMode mode, spirv::Capability capability) {
    if (widths.empty() || !target.supports(feature))
      return;
    capabilities.insert(capability);
    for (spirv::EntryPointOp entry : code.getOps<spirv::EntryPointOp>())
      for (int32_t width : widths)
        spirv::ExecutionModeOp::create(builder, entry.getLoc(), entry.getFn(), mode, builder.getI32ArrayAttr(width));
  };
  ask("float_controls", spirv::ExecutionMode::SignedZeroInfNanPreserve, spirv::Capability::SignedZeroInfNanPreserve);
  ask("float_controls", spirv::ExecutionMode::RoundingModeRTE, spirv::Capability::RoundingModeRTE);
  ask("subnormals", spirv::ExecutionMode::DenormPreserve, spirv::Capability::DenormPreserve);
}

static void declareRequirements(spirv::ModuleOp code, gpu::GPUModuleOp kernels) {
  using enum spirv::Capability;
  using enum spirv::Extension;
  spv::Capabilities capabilities = spv::capabilitiesUsedBy(code);
  capabilities.insert({Shader, PhysicalStorageBufferAddresses});
  controlFloats(code, targetOf(kernels), capabilities);
  SmallVector<spirv::Extension> extensions = {SPV_KHR_physical_storage_buffer};
  if (capabilities.contains(StorageBuffer8BitAccess))
    extensions.push_back(SPV_KHR_8bit_storage);
  if (capabilities.contains(RoundingModeRTE) || capabilities.contains(DenormPreserve))
    extensions.push_back(SPV_KHR_float_controls);
  if (any_of(*kernels.getBody(), [](Operation &op) { return op.hasAttr(low::kWarpSize); })) {
    capabilities.insert(GroupNonUniform);
    extensions.push_back(SPV_KHR_subgroup_uniform_control_flow);
  }
  code.setVceTripleAttr(
      spirv::VerCapExtAttr::get(spirv::Version::V_1_3, to_vector(capabilities), extensions, code.getContext()));
}

static LogicalResult lowerToShader(ModuleOp module) {
  gpu::GPUModuleOp kernels = kernelsOf(module);
  if (failed(spv::verifyTranslatable(kernels)))
    return failure();
  ImplicitLocOpBuilder builder(module.getLoc(), module.getContext());
  OwningOpRef code =
      spirv::ModuleOp::create(builder, spirv::AddressingModel::PhysicalStorageBuffer64, spirv::MemoryModel::GLSL450);
  builder.setInsertionPointToEnd(code->getBody());
  declareConstants(builder, kernels);
  for (Operation &op : *kernels.getBody())
    if (failed(translateFunction(cast<FunctionOpInterface>(op), *code)))
      return failure();
  if (failed(spv::finishFunctions(*code, spirv::ExecutionModel::GLCompute)))
    return failure();
  declareRequirements(*code, kernels);
  kernels.getBody()->clear();
  kernels.getBody()->push_back(code.release());
  return success();
}

/// Makes the only composite specialization constant the size of a group. The dialect cannot decorate one.
static void decorateGroupSize(spv::Binary &binary) {
  using llvm::to_underlying;
  binary.instructions.insert(binary.find(spirv::Opcode::OpDecorate),
                             {to_underlying(spirv::Opcode::OpDecorate),
                              (*binary.find(spirv::Opcode::OpSpecConstantComposite))[2],
                              to_underlying(spirv::Decoration::BuiltIn), to_underlying(spirv::BuiltIn::WorkgroupSize)});
}

/// Gives each array of kSharedLength as many elements as the first specialization constant has room for.
static void sizeSharedMemory(spv::Binary &binary) {
  using enum spirv::Opcode;
  const spv::Binary::Instruction &bytes = *binary.find(OpSpecConstant);
  uint32_t word = bytes[1];
  uint32_t marker = 0;
  for (auto at = binary.instructions.begin(); at != binary.instructions.end(); ++at) {
    spv::Binary::Instruction &instruction = *at;
    if (spv::Binary::is(instruction, OpConstant) && instruction[1] == word && instruction[3] == kSharedLength &&
        marker == 0)
      marker = instruction[2];
    if (!spv::Binary::is(instruction, OpTypeArray) || instruction[3] != marker)
      continue;
    uint32_t unit = binary.define(at, OpConstant, word, binary.type(instruction[2])[2] / 8);
    instruction[3] = binary.define(at, OpSpecConstantOp, word, {llvm::to_underlying(OpUDiv), bytes[2], unit});
  }
}

static FailureOr<std::string> serializeShader(ModuleOp module, CodeForm /*form*/) {
  FailureOr<spv::Binary> binary = spv::Binary::serialize(cast<spirv::ModuleOp>(kernelsOf(module).getBody()->front()));
  if (failed(binary))
    return failure();
  decorateGroupSize(*binary);
  sizeSharedMemory(*binary);
  return binary->bytes();
}

} // namespace kern::vulkan

const kern::Backend kern::kVulkanBackend = {vulkan::mapForVulkan, vulkan::lowerToShader, vulkan::serializeShader};
