#include "LLVMCodegen.h"

#include "LineTables.h"

#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Transforms/IPO/AlwaysInliner.h"
#include "llvm/Transforms/IPO/GlobalDCE.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/ADCE.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/IndVarSimplify.h"
#include "llvm/Transforms/Scalar/JumpThreading.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopRotation.h"
#include "llvm/Transforms/Scalar/LoopUnrollPass.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Vectorize/LoopVectorize.h"

using namespace mlir;

namespace kern {

namespace {

/// LLVM's own handler prints, and ends the process on an error.
struct ErrorForwarder : llvm::DiagnosticHandler {
  explicit ErrorForwarder(Operation *kernels) : kernels(kernels) {}

  [[nodiscard]] Location locationOf(const llvm::Function &function) const {
    Operation *source = SymbolTable::lookupSymbolIn(kernels, function.getName());
    return (source ? source : kernels)->getLoc();
  }

  bool handleDiagnostics(const llvm::DiagnosticInfo &info) override {
    if (const auto *frame = dyn_cast<llvm::DiagnosticInfoStackSize>(&info)) {
      if (!std::exchange(HasErrors, true))
        emitError(locationOf(frame->getFunction()))
            << "the kernel keeps too many values at once: with its local arrays they take " << frame->getStackSize()
            << " bytes of the CPU's stack, and the limit is " << frame->getStackLimit();
    } else if (info.getSeverity() == llvm::DS_Error) {
      std::string text;
      llvm::raw_string_ostream stream(text);
      llvm::DiagnosticPrinterRawOStream printer(stream);
      info.print(printer);
      emitError(kernels->getLoc()) << "LLVM could not generate code: " << text;
    }
    return true;
  }

  Operation *kernels;
};

/// Loop passes want a block before each loop and after it. For each that they add, they renumber the dominator tree
/// from there on, which in a long row of loops takes quadratic time. This adds the blocks with no tree to keep.
struct FrameLoopsPass : llvm::PassInfoMixin<FrameLoopsPass> {
  static bool frame(llvm::Function &function) {
    constexpr size_t kLeastBlocks = 1000;
    if (function.size() < kLeastBlocks)
      return false;
    llvm::LoopInfo loops{llvm::DominatorTree(function)};
    SmallVector<std::pair<llvm::Instruction *, unsigned>> crossings;
    for (llvm::BasicBlock &block : function)
      for (auto [number, next] : llvm::enumerate(llvm::successors(&block)))
        if (loops.getLoopFor(&block) != loops.getLoopFor(next))
          crossings.emplace_back(block.getTerminator(), number);
    for (auto [branch, number] : crossings)
      llvm::SplitCriticalEdge(branch, number);
    return true;
  }

  static llvm::PreservedAnalyses run(llvm::Function &function, llvm::FunctionAnalysisManager &) {
    return frame(function) ? llvm::PreservedAnalyses::none() : llvm::PreservedAnalyses::all();
  }
};

} // namespace

/// InstCombine makes an `or` of a sum that has no carry. The back end would then compute an address that is based on it
/// anew in each iteration, instead of stepping it.
static void restoreSums(llvm::Function &function) {
  for (llvm::Instruction &old : make_early_inc_range(llvm::instructions(function))) {
    if (auto *either = dyn_cast<llvm::PossiblyDisjointInst>(&old); !either || !either->isDisjoint())
      continue;
    llvm::BinaryOperator *sum = llvm::BinaryOperator::CreateNSWAdd(old.getOperand(0), old.getOperand(1));
    sum->setHasNoUnsignedWrap();
    llvm::ReplaceInstWithInst(&old, sum);
  }
}

static bool isLoneThread(const llvm::Function &function) {
  auto isVector = [](const llvm::Instruction &instruction) { return instruction.getType()->isVectorTy(); };
  return !function.isDeclaration() && !function.hasFnAttribute(llvm::Attribute::Cold) &&
         none_of(llvm::instructions(function), isVector);
}

/// Without a gang, the parallelism within one thread's loops is all that a core has.
static llvm::FunctionPassManager passesForLoneThreads() {
  llvm::FunctionPassManager passes;
  passes.addPass(llvm::InstCombinePass());
  passes.addPass(llvm::JumpThreadingPass());
  passes.addPass(llvm::SimplifyCFGPass());
  llvm::LoopPassManager motion;
  motion.addPass(llvm::LoopRotatePass());
  motion.addPass(llvm::LICMPass(llvm::LICMOptions()));
  passes.addPass(createFunctionToLoopPassAdaptor(std::move(motion), /*UseMemorySSA=*/true));
  passes.addPass(llvm::LoopVectorizePass());
  passes.addPass(llvm::LoopUnrollPass(llvm::LoopUnrollOptions(/*OptLevel=*/3).setPeeling(false)));
  passes.addPass(llvm::InstCombinePass());
  passes.addPass(llvm::SimplifyCFGPass());
  return passes;
}

/// The few passes that matter once kern has inlined, folded and vectorized. LLVM's -O2 takes several times as long.
static void optimize(llvm::Module &module, llvm::TargetMachine &machine, const LLVMTarget &target) {
  llvm::LoopAnalysisManager loopAnalyses;
  llvm::FunctionAnalysisManager functionAnalyses;
  llvm::CGSCCAnalysisManager callGraphAnalyses;
  llvm::ModuleAnalysisManager moduleAnalyses;
  llvm::PassBuilder builder(&machine);
  builder.registerModuleAnalyses(moduleAnalyses);
  builder.registerFunctionAnalyses(functionAnalyses);
  builder.registerLoopAnalyses(loopAnalyses);
  builder.crossRegisterProxies(loopAnalyses, functionAnalyses, callGraphAnalyses, moduleAnalyses);

  llvm::FunctionPassManager passes;
  auto tidy = [&](bool combines) {
    passes.addPass(llvm::SROAPass(llvm::SROAOptions::ModifyCFG));
    passes.addPass(llvm::EarlyCSEPass());
    if (combines)
      passes.addPass(llvm::InstCombinePass());
    passes.addPass(llvm::SimplifyCFGPass());
  };
  // First, so that a vector that was made again where it is needed is not merged with its dead original.
  passes.addPass(llvm::ADCEPass());
  tidy(false);
  passes.addPass(FrameLoopsPass());
  llvm::LoopPassManager motion;
  motion.addPass(llvm::LoopRotatePass());
  motion.addPass(llvm::LICMPass(llvm::LICMOptions()));
  passes.addPass(createFunctionToLoopPassAdaptor(std::move(motion), /*UseMemorySSA=*/true));
  llvm::LoopPassManager counters;
  counters.addPass(llvm::IndVarSimplifyPass());
  counters.addPass(llvm::LoopFullUnrollPass());
  passes.addPass(createFunctionToLoopPassAdaptor(std::move(counters)));
  if (target.unrollsInPart)
    passes.addPass(llvm::LoopUnrollPass(llvm::LoopUnrollOptions(/*OptLevel=*/3).setRuntime(false).setPeeling(false)));
  tidy(target.combinesInstructions);

  llvm::ModulePassManager all;
  all.addPass(llvm::AlwaysInlinerPass(/*InsertLifetime=*/false));
  all.addPass(llvm::GlobalDCEPass());
  all.addPass(createModuleToFunctionPassAdaptor(std::move(passes)));
  all.run(module, moduleAnalyses);
  for (llvm::Function &function : module)
    if (target.tunesLoneThreads && isLoneThread(function))
      passesForLoneThreads().run(function, functionAnalyses);
  if (target.combinesInstructions)
    llvm::for_each(module, restoreSums);
}

FailureOr<std::string> generateCode(ModuleOp module, const LLVMTarget &target, CodeForm form) {
  registerGPUDialectTranslation(*module.getContext());
  registerLLVMDialectTranslation(*module.getContext());
  llvm::Triple triple(target.triple);
  std::string problem;
  const llvm::Target *backend = llvm::TargetRegistry::lookupTarget(triple, problem);
  if (!backend)
    return emitError(module.getLoc()) << problem;
  llvm::TargetOptions options;
  options.LoopAlignment = target.loopAlignment;
  std::unique_ptr<llvm::TargetMachine> machine(
      backend->createTargetMachine(triple, target.processor, target.features, options, llvm::Reloc::PIC_));

  if (form == CodeForm::Loadable)
    addLineTables(kernelsOf(module), target.lines);
  llvm::LLVMContext context;
  context.setDiagnosticHandler(std::make_unique<ErrorForwarder>(kernelsOf(module)));
  std::unique_ptr<llvm::Module> code = translateModuleToLLVMIR(kernelsOf(module), context, "kern");
  if (!code)
    return failure();
  code->setTargetTriple(triple);
  code->setDataLayout(machine->createDataLayout());
  for (llvm::Function &function : *code) {
    function.setDoesNotThrow();
    // Lanes that have different roots reach them all from address 0, which must then be able to alias anything.
    function.addFnAttr(llvm::Attribute::NullPointerIsValid);
    // What is left out of line is a slow path or the report of a failure, so branches to it are laid out as rare.
    if (!function.isDeclaration() && !function.use_empty()) {
      function.setLinkage(llvm::GlobalValue::InternalLinkage);
      function.addFnAttr(llvm::Attribute::Cold);
      function.addFnAttr(llvm::Attribute::NoInline);
    }
  }
  if (failed(target.prepare(*code)))
    return failure();
  optimize(*code, *machine, target);

  SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  if (form == CodeForm::LLVM) {
    code->print(stream, nullptr);
  } else {
    llvm::legacy::PassManager passes;
    if (machine->addPassesToEmitFile(passes, stream, nullptr,
                                     form == CodeForm::Loadable ? target.loadable
                                                                : llvm::CodeGenFileType::AssemblyFile))
      return emitError(module.getLoc()) << "LLVM cannot emit code for " << target.triple;
    llvm::for_each(*code, FrameLoopsPass::frame);
    if (target.beforeEmitting)
      target.beforeEmitting(*code);
    passes.run(*code);
  }
  if (context.getDiagHandlerPtr()->HasErrors)
    return failure();
  return bytes.str().str();
}

} // namespace kern
