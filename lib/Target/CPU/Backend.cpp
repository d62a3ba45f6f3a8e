// The CPU target: gangs, LLVM, and a shared object from lld, so that the runtime needs only dlopen.
#include "../LLVMCodegen.h"
#include "Vectorize.h"
#include "kern/Conversion/Passes.h"
#include "kern/Dialect/LowLevel.h"
#include "kern/Dialect/Ops.h"

#include "lld/Common/Driver.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"

#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

LLD_HAS_DRIVER(elf)

using namespace mlir;
using namespace kern;

/// Turns the kernel into a CpuKernel of ABI/Launch.h, which reads its box and its words from two arrays.
static void wrapKernel(gpu::GPUFuncOp kernel) {
  OpBuilder builder(kernel);
  Location loc = kernel.getLoc();
  Type root = RootType::get(builder.getContext(), Space::Global);
  auto function = func::FuncOp::create(builder, loc, kernel.getName(), builder.getFunctionType({root, root}, {}));
  Block *entry = function.addEntryBlock();
  builder.setInsertionPointToEnd(entry);
  int64_t boxSize = 2 * kernel->getAttrOfType<IntegerAttr>(low::kRank).getInt();
  for (BlockArgument argument : kernel.getArguments()) {
    int64_t position = argument.getArgNumber();
    bool inBox = position < boxSize;
    Value offset = arith::ConstantIntOp::create(builder, loc, 8 * (inBox ? position : position - boxSize), 64);
    Value word =
        MemLoadOp::create(builder, loc, builder.getI64Type(), entry->getArgument(inBox ? 0 : 1), offset, nullptr, 8);
    argument.replaceAllUsesWith(argument.getType() == root ? MemRootOp::create(builder, loc, root, word) : word);
  }
  Block &body = kernel.getBody().front();
  entry->getOperations().splice(entry->end(), body.getOperations(), body.begin(), std::prev(body.end()));
  func::ReturnOp::create(builder, loc);
  kernel.erase();
}

static LogicalResult lower(ModuleOp module) {
  for (gpu::GPUFuncOp kernel : make_early_inc_range(kernelsOf(module).getOps<gpu::GPUFuncOp>()))
    wrapKernel(kernel);
  return convertGpuToLLVM(kernelsOf(module), {.addPatterns = [](LLVMTypeConverter &, RewritePatternSet &) {}});
}

static FailureOr<std::string> link(Location loc, StringRef object) {
  // lld takes and gives files alone.
  SmallString<128> folder;
  if (std::error_code error = llvm::sys::fs::createUniqueDirectory("kern", folder))
    return emitError(loc) << "cannot make a temporary folder to link in (see TMPDIR): " << error.message();
  llvm::scope_exit cleanUp([&] { std::ignore = llvm::sys::fs::remove_directories(folder); });
  std::string input = (folder + "/kernels.o").str();
  std::string output = (folder + "/kernels.so").str();
  llvm::Error written = llvm::writeToOutput(input, [&](raw_ostream &stream) {
    stream << object;
    return llvm::Error::success();
  });
  if (written)
    return emitError(loc) << toString(std::move(written));

  // Its state is global.
  static std::mutex mutex;
  std::scoped_lock lock(mutex);
  std::string messages;
  llvm::raw_string_ostream log(messages);
  lld::Result result =
      lld::lldMain({"ld.lld", "-shared", "--threads=1", "-z", "norelro", input.c_str(), "-o", output.c_str()}, log, log,
                   {{lld::Gnu, &lld::elf::link}});
  auto linked = llvm::MemoryBuffer::getFile(output);
  if (result.retCode != 0 || !linked)
    return emitError(loc) << "linking failed: " << messages;
  return (*linked)->getBuffer().str();
}

static FailureOr<std::string> serialize(ModuleOp module, CodeForm form) {
  static std::once_flag registered;
  std::call_once(registered, [] {
    LLVMInitializeX86TargetInfo();
    LLVMInitializeX86Target();
    LLVMInitializeX86TargetMC();
    LLVMInitializeX86AsmPrinter();
  });
  auto prepare = [](llvm::Module &code) {
    for (llvm::Function &function : code)
      function.addFnAttr("prefer-vector-width", "512");
    return success();
  };
  // LLVM would otherwise turn a masked gather into a branch for each lane.
  LLVMTarget target{.triple = "x86_64-unknown-linux-gnu",
                    .processor = targetOf(module).architecture,
                    .features = "+fast-gather",
                    .loadable = llvm::CodeGenFileType::ObjectFile,
                    .prepare = prepare,
                    .combinesInstructions = false};
  FailureOr<std::string> code = generateCode(module, target, form);
  return succeeded(code) && form == CodeForm::Loadable ? link(module.getLoc(), *code) : code;
}

const Backend kern::kCpuBackend = {vectorize, lower, serialize};
