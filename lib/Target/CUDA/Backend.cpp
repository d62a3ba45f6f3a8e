// The CUDA target: gpu to nvvm, then LLVM to PTX, with libdevice linked in where a remap rule calls it.
#include "../LLVMCodegen.h"
#include "CountedLoops.h"
#include "Instructions.h"
#include "RollCalls.h"
#include "kern/Analysis/Ranges.h"
#include "kern/Conversion/Passes.h"
#include "kern/Dialect/LowLevel.h"
#include "kern/Dialect/Ops.h"
#include "kern/Library/Library.h"
#include "kern/Transforms/Passes.h"

#include "mlir/Conversion/GPUToNVVM/GPUToNVVMPass.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/OptBisect.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace mlir;
using namespace kern;

/// LLVM merges neighbouring accesses where the first is known to be aligned.
static void alignAccesses(gpu::GPUFuncOp kernel) {
  auto align = [](auto access) {
    uint64_t known = knownMultiple(access.getOffset(), 1, knownMultiple(access.getRoot(), 1, low::kSharedAlignment));
    access.setAlignment(std::max(access.getAlignment(), known));
  };
  kernel.walk([&](MemLoadOp load) { align(load); });
  kernel.walk([&](MemStoreOp store) { align(store); });
}

static LogicalResult mapToCudaThreads(ModuleOp module) {
  // This comes while loops still show how their counters step.
  for (gpu::GPUFuncOp kernel : kernelsOf(module).getOps<gpu::GPUFuncOp>())
    if (kernel->hasAttr(low::kGroupShape))
      alignAccesses(kernel);
  // A kernel with a loop keeps one index for each thread.
  module.walk(cuda::describeCountedLoops);
  return coarsen(module);
}

static LogicalResult lowerToNvvm(ModuleOp module) {
  module.getContext()->loadDialect<NVVM::NVVMDialect>();
  Builder builder(module.getContext());
  for (gpu::GPUFuncOp kernel : kernelsOf(module).getOps<gpu::GPUFuncOp>()) {
    constexpr unsigned kMostWords = 4096 / sizeof(uint64_t);
    if (kernel.getNumArguments() > kMostWords)
      return kernel.emitError() << "the kernel's arguments take " << kernel.getNumArguments()
                                << " words, but CUDA passes " << kMostWords << " at most; put the data in a view";
    // The launch bound, which keeps ptxas from using more registers than a full group has.
    auto threads = static_cast<int32_t>(kernel->getAttrOfType<IntegerAttr>(low::kGroupSize).getInt());
    kernel->setAttr(NVVM::NVVMDialect::getMaxntidAttrName(), builder.getDenseI32ArrayAttr({threads}));
    if (auto groups = kernel->getAttrOfType<IntegerAttr>(low::kOccupancy)) {
      constexpr int64_t kMostResidentGroups = 32;
      kernel->setAttr(NVVM::NVVMDialect::getMinctasmAttrName(),
                      builder.getI32IntegerAttr(static_cast<int32_t>(std::min(groups.getInt(), kMostResidentGroups))));
    }
    if (kernel->hasAttr(low::kGroupShape))
      cuda::insertRollCalls(kernel);
    kernel.removeArgAttrsAttr();
  }
  auto addPatterns = [&](LLVMTypeConverter &converter, RewritePatternSet &patterns) {
    cuda::addGroupPatterns(converter, patterns, targetOf(module).level);
    populateGpuToNVVMConversionPatterns(converter, patterns, /*benefit=*/0);
  };
  return convertGpuToLLVM(kernelsOf(module),
                          {.globalAddressSpace = 1, .sharedAddressSpace = 3, .addPatterns = addPatterns});
}

/// libdevice asks whether to round correctly. nvcc says yes, and NVIDIA's bounds rest on that; LLVM would say no.
static void askForPrecision(llvm::Module &code) {
  llvm::Function *reflect = code.getFunction("__nvvm_reflect");
  if (!reflect)
    return;
  for (llvm::User *user : make_early_inc_range(reflect->users())) {
    auto *call = cast<llvm::CallBase>(user);
    if (StringRef name; llvm::getConstantStringInfo(call->getArgOperand(0), name) && name.starts_with("__CUDA_PREC_")) {
      call->replaceAllUsesWith(llvm::ConstantInt::get(call->getType(), 1));
      call->eraseFromParent();
    }
  }
}

/// Only the functions that are called are read.
static LogicalResult linkLibdevice(Location loc, llvm::Module &code) {
  auto isExtern = [](llvm::Function &function) { return function.isDeclaration() && !function.isIntrinsic(); };
  if (none_of(code, isExtern))
    return success();
  auto libdevice = llvm::getLazyBitcodeModule({library::libdevice(), "libdevice"}, code.getContext());
  if (!libdevice)
    return emitError(loc) << "kern.extern needs libdevice, which this kern was built without: "
                          << toString(libdevice.takeError());
  for (llvm::Function &function : make_filter_range(code, isExtern)) {
    llvm::Function *definition = (*libdevice)->getFunction(function.getName());
    auto matches = [&](llvm::User *call) {
      return cast<llvm::CallBase>(call)->getFunctionType() == definition->getFunctionType();
    };
    if (!definition || definition->isDeclaration() || !all_of(function.users(), matches))
      return emitError(loc) << "libdevice has no function '" << function.getName() << "' with these types";
  }

  (*libdevice)->setTargetTriple(code.getTargetTriple());
  (*libdevice)->setDataLayout(code.getDataLayout());
  auto hide = [](llvm::Module &linked, const llvm::StringSet<> &names) {
    for (StringRef name : names.keys())
      if (llvm::GlobalValue *value = linked.getNamedValue(name); value && !value->isDeclaration())
        value->setLinkage(llvm::GlobalValue::InternalLinkage);
  };
  if (llvm::Linker::linkModules(code, std::move(*libdevice), llvm::Linker::LinkOnlyNeeded, hide))
    return failure();
  askForPrecision(code);
  return success();
}

/// Long code would take quadratic time twice: a pass compares each address with all before it, and each call of an
/// internal function looks at all its other calls.
static void easeLongCode(llvm::Module &code) {
  constexpr unsigned kMostReduced = 4000;
  constexpr unsigned kMostInternalCalls = 500;
  static struct Gate : llvm::OptPassGate {
    [[nodiscard]] bool isEnabled() const override { return true; }
    [[nodiscard]] bool shouldRunPass(StringRef name, StringRef) const override { return name != "slsr"; }
  } gate;
  for (llvm::Function &function : code) {
    if (function.getInstructionCount() > kMostReduced)
      code.getContext().setOptPassGate(gate);
    if (function.hasInternalLinkage() && function.hasNUsesOrMore(kMostInternalCalls))
      function.setLinkage(llvm::GlobalValue::WeakODRLinkage);
  }
}

static FailureOr<std::string> serializeToPtx(ModuleOp module, CodeForm form) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  registerNVVMDialectTranslation(*module.getContext());

  // PTX runs on every later card, so one that LLVM does not know gets the newest before it. Each has the oldest version
  // of PTX that it and the library's instructions allow, as that decides how old a driver may be.
  static constexpr std::array<std::pair<unsigned, unsigned>, 10> kArchitectures = {
      {{120, 87}, {100, 86}, {90, 78}, {89, 78}, {86, 71}, {80, 70}, {75, 70}, {70, 70}, {60, 70}, {50, 70}}};
  unsigned level = targetOf(module).level;
  auto [architecture, version] = *llvm::find_if(kArchitectures, [&](auto entry) { return entry.first <= level; });
  auto prepare = [&](llvm::Module &code) { return linkLibdevice(module.getLoc(), code); };
  LLVMTarget target{.triple = "nvptx64-nvidia-cuda",
                    .processor = "sm_" + std::to_string(architecture),
                    .features = "+ptx" + std::to_string(version),
                    .loadable = llvm::CodeGenFileType::AssemblyFile,
                    .prepare = prepare,
                    .beforeEmitting = easeLongCode,
                    .combinesInstructions = true,
                    .unrollsInPart = true,
                    .lines = LLVM::DIEmissionKind::DebugDirectivesOnly};
  return generateCode(module, target, form);
}

const Backend kern::kCudaBackend = {mapToCudaThreads, lowerToNvvm, serializeToPtx};
