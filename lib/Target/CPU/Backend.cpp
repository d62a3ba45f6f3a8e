// The CPU target: gangs, LLVM, and a shared object from lld, so that the runtime needs only dlopen.
#include "../LLVMCodegen.h"
#include "Pieces.h"
#include "Vectorize.h"
#include "kern/Conversion/Passes.h"
#include "kern/Dialect/LowLevel.h"
#include "kern/Dialect/Ops.h"
#include "kern/Target/Linker.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Matchers.h"

#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace mlir;
using namespace kern;

/// The runtime has 512 KiB of stack for a kernel. The rest is for its pieces, which are too short to need much.
static constexpr int kMostFrameBytes = 384 << 10;

/// What the atomic leaves in an element that held `old`.
static Value valueAfter(OpBuilder &builder, MemAtomicOp op, Value old) {
  if (op.getValues().empty())
    return old;
  Value value = op.getValues().back();
  auto by = [&]<typename Float, typename Signed, typename Unsigned = Signed>() -> Value {
    if (isFloat(op.getType()))
      return Float::create(builder, op.getLoc(), old, value);
    return op.getIsUnsigned() ? Value(Unsigned::create(builder, op.getLoc(), old, value))
                              : Signed::create(builder, op.getLoc(), old, value);
  };
  switch (op.getAction()) {
  case AtomicAction::Add:
    return by.operator()<arith::AddFOp, arith::AddIOp>();
  case AtomicAction::Min:
    return by.operator()<arith::MinimumFOp, arith::MinSIOp, arith::MinUIOp>();
  case AtomicAction::Max:
    return by.operator()<arith::MaximumFOp, arith::MaxSIOp, arith::MaxUIOp>();
  case AtomicAction::And:
    return arith::AndIOp::create(builder, op.getLoc(), old, value);
  case AtomicAction::Or:
    return arith::OrIOp::create(builder, op.getLoc(), old, value);
  case AtomicAction::Xor:
    return arith::XOrIOp::create(builder, op.getLoc(), old, value);
  case AtomicAction::CompareExchange: {
    Value same = arith::CmpIOp::create(builder, op.getLoc(), arith::CmpIPredicate::eq, old, op.getValues().front());
    return arith::SelectOp::create(builder, op.getLoc(), same, value, old);
  }
  default:
    return value;
  }
}

/// A group runs on one core, so nothing can come between a load of its shared memory and the store after it.
static void makePlainIfShared(MemAtomicOp op) {
  if (op.getRoot().getType().getSpace() != Space::Shared)
    return;
  OpBuilder builder(op);
  Location loc = op.getLoc();
  uint64_t size = op.getType().getIntOrFloatBitWidth() / 8;
  Value old = MemLoadOp::create(builder, loc, op.getType(), op.getRoot(), op.getOffset(), nullptr, size);
  if (Value next = valueAfter(builder, op, old); next != old)
    MemStoreOp::create(builder, loc, next, op.getRoot(), op.getOffset(), nullptr, size);
  op.replaceAllUsesWith(old);
  op.erase();
}

/// x86's own minimum and maximum give their second operand for two zeros and for a NaN. Taking them both ways round and
/// joining the bits orders the zeros, in half the latency of LLVM's sequence. That is shorter only beside a constant.
template <typename Op, typename Join>
static void shortenExtremum(Op op, arith::CmpFPredicate beats) {
  auto type = dyn_cast<VectorType>(op.getType());
  if (!type || any_of(op->getOperands(), [](Value operand) { return matchPattern(operand, m_Constant()); }))
    return;
  ImplicitLocOpBuilder builder(op.getLoc(), op);
  auto bitsOfChoice = [&](Value x, Value y) -> Value {
    Value choice = arith::SelectOp::create(builder, arith::CmpFOp::create(builder, beats, x, y), x, y);
    return arith::BitcastOp::create(builder, type.clone(builder.getIntegerType(type.getElementTypeBitWidth())), choice);
  };
  Value x = op.getLhs();
  Value y = op.getRhs();
  Value joined = arith::BitcastOp::create(builder, type, Join::create(builder, bitsOfChoice(x, y), bitsOfChoice(y, x)));
  Value hasNan = arith::CmpFOp::create(builder, arith::CmpFPredicate::UNO, x, y);
  op.replaceAllUsesWith(
      arith::SelectOp::create(builder, hasNan, arith::AddFOp::create(builder, x, y), joined).getResult());
  op.erase();
}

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
  kernel.walk([&](MemSharedOp shared) {
    Value offset = arith::ConstantIntOp::create(builder, loc, 8 * boxSize, 64);
    Value word = MemLoadOp::create(builder, loc, builder.getI64Type(), entry->getArgument(0), offset, nullptr, 8);
    shared.replaceAllUsesWith(MemRootOp::create(builder, loc, shared.getType(), word).getResult());
    shared.erase();
  });
  Block &body = kernel.getBody().front();
  entry->getOperations().splice(entry->end(), body.getOperations(), body.begin(), std::prev(body.end()));
  // Streaming stores are not ordered with the plain one that tells the runtime that the work is done.
  auto visit = [](MemStoreOp store) { return store.getStreaming() ? WalkResult::interrupt() : WalkResult::advance(); };
  if (function.walk(visit).wasInterrupted())
    FenceOp::create(builder, loc, Scope::Device, Value());
  func::ReturnOp::create(builder, loc);
  kernel.erase();
  cutIntoPieces(function);
}

static LogicalResult lower(ModuleOp module) {
  module.walk(makePlainIfShared);
  module.walk([](Operation *op) {
    if (auto most = dyn_cast<arith::MaximumFOp>(op))
      shortenExtremum<arith::MaximumFOp, arith::AndIOp>(most, arith::CmpFPredicate::OGT);
    else if (auto least = dyn_cast<arith::MinimumFOp>(op))
      shortenExtremum<arith::MinimumFOp, arith::OrIOp>(least, arith::CmpFPredicate::OLT);
  });
  for (gpu::GPUFuncOp kernel : make_early_inc_range(kernelsOf(module).getOps<gpu::GPUFuncOp>()))
    wrapKernel(kernel);
  return convertGpuToLLVM(kernelsOf(module), {.addPatterns = [](LLVMTypeConverter &, RewritePatternSet &) {}});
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
    for (llvm::Function &function : code) {
      function.addFnAttr("prefer-vector-width", "512");
      function.addFnAttr("warn-stack-size", std::to_string(kMostFrameBytes));
    }
    return success();
  };
  // LLVM would otherwise turn a masked gather into a branch for each lane.
  LLVMTarget target{.triple = "x86_64-unknown-linux-gnu",
                    .processor = targetOf(module).architecture,
                    .features = "+fast-gather",
                    .loadable = llvm::CodeGenFileType::ObjectFile,
                    .prepare = prepare,
                    .combinesInstructions = false,
                    .tunesLoneThreads = true,
                    // A short loop that crosses a cache line can take a fifth longer.
                    .loopAlignment = 64};
  FailureOr<std::string> code = generateCode(module, target, form);
  return succeeded(code) && form == CodeForm::Loadable ? linkSharedObject(module.getLoc(), *code) : code;
}

const Backend kern::kCpuBackend = {vectorize, lower, serialize};
