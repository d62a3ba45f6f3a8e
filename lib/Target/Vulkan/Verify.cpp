// The part of the low-level form that can be lowered to SPIR-V for Vulkan.
#include "ToSpirv.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern::vulkan {

static LogicalResult refuseForm(Operation *op) { return op->emitOpError("cannot be lowered to SPIR-V in this form"); }

static bool isSpirvNumber(Type type) {
  auto isInteger = [&](unsigned width) { return type.isSignlessInteger(width); };
  return isa<Float16Type, Float32Type, Float64Type>(type) || llvm::any_of(std::array{8U, 16U, 32U, 64U}, isInteger);
}

/// Only a global root has an address, and so a meaning outside its function.
static bool areAllFlat(ValueRange values) {
  return all_of(values, [](Value value) { return !isa<RootType>(value.getType()) || isDeviceRoot(value); });
}

static LogicalResult verifySpirvTypes(Operation *op, TypeRange types) {
  for (Type type : types)
    if (!isSpirvNumber(type) && !type.isSignlessInteger(1) && !isa<RootType>(type))
      return op->emitOpError() << "uses the type " << type << ", which cannot be lowered to SPIR-V";
  return success();
}

static LogicalResult verifyLowerableOp(Operation *op, FunctionOpInterface function) {
  bool isKernel = isa<gpu::GPUFuncOp>(function);
  bool isId = isa<gpu::BlockIdOp, gpu::BlockDimOp, gpu::ThreadIdOp>(op);
  bool isKnown =
      TypeSwitch<Operation *, bool>(op)
          .Case([](MemLoadOp load) { return isSpirvNumber(load.getType()); })
          .Case([](MemStoreOp store) { return isSpirvNumber(store.getValue().getType()); })
          .Case([](MemAtomicOp atomic) {
            return isDeviceRoot(atomic.getRoot()) && atomic.getAction() == AtomicAction::Add &&
                   atomic.getOrder() == Order::Relaxed &&
                   (atomic.getType().isInteger(32) || atomic.getType().isInteger(64));
          })
          .Case([](MemLocalOp local) { return local.getType().getSpace() == Space::Local; })
          .Case([](MemTableOp table) {
            return table.getType().getSpace() == Space::Constant && isa<DenseElementsAttr>(table.getValues()) &&
                   isSpirvNumber(table.getValues().getElementType());
          })
          .Case([&](MemTrapOp) { return isKernel && areAllFlat(op->getOperands()); })
          .Case<MemAddressOp, MemRootOp, func::CallOp, func::ReturnOp>(
              [&](auto) { return areAllFlat(op->getOperands()) && areAllFlat(op->getResults()); })
          .Case<UndefinedOp, scf::IfOp, scf::ForOp, scf::WhileOp, scf::YieldOp, scf::ConditionOp, gpu::ReturnOp>(
              [](auto) { return true; })
          .Default((isId && isKernel) || isa_and_present<arith::ArithDialect, math::MathDialect>(op->getDialect()));
  if (!isKnown)
    return refuseForm(op);
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op); narrowing && narrowing.getRoundingmode())
    return op->emitOpError("cannot have a rounding mode on Vulkan");
  // The only indices are the ids, on their way to a cast.
  if ((!isId && failed(verifySpirvTypes(op, op->getResultTypes()))) ||
      (!isa<arith::IndexCastUIOp>(op) && failed(verifySpirvTypes(op, op->getOperandTypes()))))
    return failure();

  // SPIR-V allows 1023 levels, and a trap adds one.
  constexpr unsigned kMostNested = 1022;
  unsigned depth = 0;
  for (Operation *outer = op; op->getNumRegions() > 0 && outer != function; outer = outer->getParentOp())
    ++depth;
  if (depth > kMostNested)
    return op->emitError() << "SPIR-V cannot nest more than " << kMostNested << " branches and loops";
  return success();
}

static LogicalResult verifyLowerableFunction(Operation *op) {
  auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
  auto function = dyn_cast<FunctionOpInterface>(op);
  auto isWord = [](Type type) { return type.isSignlessInteger(64) || isa<RootType>(type); };
  if (kernel ? !kernel.isKernel() || !all_of(kernel.front().getArgumentTypes(), isWord) : !isa<func::FuncOp>(op))
    return refuseForm(op);
  if (!function.getFunctionBody().hasOneBlock() || !areAllFlat(function.getArguments()))
    return refuseForm(op);
  constexpr unsigned kMostParameters = 255;
  if (!kernel && function.getNumArguments() > kMostParameters)
    return op->emitError() << "SPIR-V cannot pass more than " << kMostParameters
                           << " numbers to a function; do not mark it 'outline'";
  auto visit = [&](Operation *inner) { return WalkResult(verifyLowerableOp(inner, function)); };
  return failure(failed(verifySpirvTypes(op, function.getArgumentTypes())) ||
                 function.front().walk<WalkOrder::PreOrder>(visit).wasInterrupted());
}

/// Vulkan has no call stack. `finished` says of each function that has been entered whether it has been left.
static LogicalResult refuseRecursion(Operation *function, SymbolTable &symbols, DenseMap<Operation *, bool> &finished) {
  if (!finished.try_emplace(function, false).second)
    return finished[function] ? success() : function->emitError("a function cannot call itself on Vulkan");
  WalkResult walk = function->walk([&](func::CallOp call) {
    return WalkResult(refuseRecursion(symbols.lookup(call.getCallee()), symbols, finished));
  });
  finished[function] = true;
  return failure(walk.wasInterrupted());
}

LogicalResult verifyLowerable(gpu::GPUModuleOp kernels) {
  SymbolTable symbols(kernels);
  DenseMap<Operation *, bool> finished;
  return success(all_of(*kernels.getBody(), [&](Operation &op) {
    return succeeded(verifyLowerableFunction(&op)) && succeeded(refuseRecursion(&op, symbols, finished));
  }));
}

} // namespace kern::vulkan
