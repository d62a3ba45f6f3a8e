// What is in the portable form, and what it needs of a device.
#include "Portable.h"

#include "kern/Dialect/LowLevel.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;

namespace kern::portable {

static LogicalResult refuseForm(Operation *op) {
  return op->emitOpError("cannot be lowered for OpenCL or Vulkan in this form");
}

static bool isPortableNumber(Type type) {
  auto isInteger = [&](unsigned width) { return type.isSignlessInteger(width); };
  return isa<Float32Type, Float64Type>(type) || llvm::any_of(std::array{8U, 16U, 32U, 64U}, isInteger);
}

/// Only a global root has an address, and so a meaning outside its function.
static bool areAllFlat(ValueRange values) {
  return all_of(values, [](Value value) {
    auto root = dyn_cast<RootType>(value.getType());
    return !root || root.getSpace() == Space::Global;
  });
}

static LogicalResult verifyPortableTypes(Operation *op, TypeRange types) {
  for (Type type : types)
    if (!isPortableNumber(type) && !type.isSignlessInteger(1) && !isa<RootType>(type))
      return op->emitOpError() << "uses the type " << type << ", which cannot be lowered for OpenCL or Vulkan";
  return success();
}

static bool isWideAccess(Operation *op) {
  auto areWords = [&](Value value) {
    return value.getType() == VectorType::get(2, IntegerType::get(op->getContext(), 64)) &&
           targetOf(op).vectorAlignment > 1;
  };
  auto movesWords = [&](auto access, Value value) {
    return areWords(value) && !access.getMask() && access.getOffset().getType().isInteger() &&
           access.getRoot().getType().getSpace() == Space::Global && access.getAlignment() >= 16;
  };
  return TypeSwitch<Operation *, bool>(op)
      .Case([&](MemLoadOp load) { return movesWords(load, load); })
      .Case([&](MemStoreOp store) { return movesWords(store, store.getValue()); })
      .Case([&](vector::FromElementsOp words) { return areWords(words); })
      .Case([&](vector::ExtractOp word) {
        return areWords(word.getSource()) && word.getType().isInteger() && word.getStaticPosition()[0] >= 0;
      })
      .Default(false);
}

static LogicalResult verifyPortableOp(Operation *op, FunctionOpInterface function) {
  if (isWideAccess(op))
    return success();
  bool isKernel = isa<gpu::GPUFuncOp>(function);
  bool isId = isa<gpu::BlockIdOp, gpu::BlockDimOp, gpu::ThreadIdOp>(op);
  bool isKnown =
      TypeSwitch<Operation *, bool>(op)
          .Case([](MemLoadOp load) { return isPortableNumber(load.getType()); })
          .Case([](MemStoreOp store) { return isPortableNumber(store.getValue().getType()); })
          .Case([](MemAtomicOp atomic) {
            return is_contained({Space::Global, Space::Shared}, atomic.getRoot().getType().getSpace()) &&
                   !is_contained({AtomicAction::Sub, AtomicAction::Update}, atomic.getAction()) &&
                   atomic.getValues().size() == (atomic.getAction() == AtomicAction::CompareExchange ? 2U
                                                 : atomic.getAction() == AtomicAction::Load          ? 0U
                                                                                                     : 1U) &&
                   (atomic.getType().isInteger(32) || atomic.getType().isInteger(64));
          })
          .Case<MemSharedOp, GroupBarrierOp>([&](auto) { return function->hasAttr(low::kGroupShape); })
          .Case<WarpBarrierOp, SyncBallotOp, SyncShuffleOp>([&](auto) {
            auto lanes = function->getAttrOfType<IntegerAttr>(low::kWarpSize);
            return lanes && lanes.getInt() > 1;
          })
          .Case([](MemLocalOp local) { return local.getType().getSpace() == Space::Local; })
          .Case([](MemTableOp table) {
            return table.getType().getSpace() == Space::Constant && isa<DenseElementsAttr>(table.getValues()) &&
                   isPortableNumber(table.getValues().getElementType());
          })
          .Case([&](MemTrapOp trap) { return isKernel && trap.getWords().empty(); })
          .Case<MemAddressOp, func::CallOp, func::ReturnOp>(
              [&](auto) { return areAllFlat(op->getOperands()) && areAllFlat(op->getResults()); })
          .Case<UndefinedOp, FenceOp, scf::IfOp, scf::ForOp, scf::WhileOp, scf::YieldOp, scf::ConditionOp,
                gpu::ReturnOp>([](auto) { return true; })
          .Default((isId && isKernel) || isa_and_present<arith::ArithDialect, math::MathDialect>(op->getDialect()));
  if (!isKnown)
    return refuseForm(op);
  if (auto narrowing = dyn_cast<arith::TruncFOp>(op); narrowing && narrowing.getRoundingmode())
    return op->emitOpError("cannot have a rounding mode on OpenCL or Vulkan");
  // The only indices are the ids, on their way to a cast.
  if ((!isId && failed(verifyPortableTypes(op, op->getResultTypes()))) ||
      (!isa<arith::IndexCastOp, arith::IndexCastUIOp>(op) && failed(verifyPortableTypes(op, op->getOperandTypes()))))
    return failure();
  return success();
}

static LogicalResult verifyPortableFunction(Operation *op) {
  auto kernel = dyn_cast<gpu::GPUFuncOp>(op);
  auto function = dyn_cast<FunctionOpInterface>(op);
  auto isWord = [](Type type) { return type.isSignlessInteger(64) || isa<RootType>(type); };
  if (kernel ? !kernel.isKernel() || !all_of(kernel.front().getArgumentTypes(), isWord) : !isa<func::FuncOp>(op))
    return refuseForm(op);
  if (!function.getFunctionBody().hasOneBlock() || !areAllFlat(function.getArguments()))
    return refuseForm(op);
  auto visit = [&](Operation *inner) { return WalkResult(verifyPortableOp(inner, function)); };
  return failure(failed(verifyPortableTypes(op, function.getArgumentTypes())) ||
                 function.front().walk<WalkOrder::PreOrder>(visit).wasInterrupted());
}

/// There is no call stack. `finished` says of each function that has been entered whether it has been left.
static LogicalResult refuseRecursion(Operation *function, SymbolTable &symbols, DenseMap<Operation *, bool> &finished) {
  if (!finished.try_emplace(function, false).second)
    return finished[function] ? success() : function->emitError("a function cannot call itself on OpenCL or Vulkan");
  WalkResult walk = function->walk([&](func::CallOp call) {
    return WalkResult(refuseRecursion(symbols.lookup(call.getCallee()), symbols, finished));
  });
  finished[function] = true;
  return failure(walk.wasInterrupted());
}

/// The ops that only bring in a constant or an argument have no line of their own, so any other is named first.
static LogicalResult requireFeature(gpu::GPUModuleOp kernels, StringRef feature, StringRef what,
                                    function_ref<bool(Operation *)> needs) {
  TargetDescription target = targetOf(kernels);
  if (target.supports(feature))
    return success();
  Operation *culprit = nullptr;
  kernels.walk([&](Operation *op) {
    if (op->getNumRegions() > 0 || !needs(op))
      return WalkResult::advance();
    culprit = op;
    bool hasLine =
        !isa<arith::ConstantOp, UndefinedOp>(op) && op->getLoc() != op->getParentOfType<FunctionOpInterface>().getLoc();
    return hasLine ? WalkResult::interrupt() : WalkResult::advance();
  });
  if (!culprit)
    return success();
  return culprit->emitError() << what << " needs the feature " << feature << ", which the target "
                              << target.architecture << " lacks";
}

static LogicalResult requireFeatures(gpu::GPUModuleOp kernels) {
  auto uses = [](Type type) {
    return [type](Operation *op) {
      return is_contained(op->getResultTypes(), type) || is_contained(op->getOperandTypes(), type);
    };
  };
  auto isWideAtomic = [](Operation *op) { return isa<MemAtomicOp>(op) && op->getResult(0).getType().isInteger(64); };
  Builder types(kernels.getContext());
  return success(
      succeeded(requireFeature(kernels, "f64", "a float of 64 bits", uses(types.getF64Type()))) &&
      succeeded(requireFeature(kernels, "i8", "a number of 8 bits, or a bool in memory,", uses(types.getI8Type()))) &&
      succeeded(requireFeature(kernels, "i16", "a number of 16 bits", uses(types.getI16Type()))) &&
      succeeded(requireFeature(kernels, "i64_atomics", "an atomic of 64 bits", isWideAtomic)));
}

LogicalResult verify(gpu::GPUModuleOp kernels) {
  SymbolTable symbols(kernels);
  DenseMap<Operation *, bool> finished;
  auto isPortable = [&](Operation &op) {
    return succeeded(verifyPortableFunction(&op)) && succeeded(refuseRecursion(&op, symbols, finished));
  };
  return success(all_of(*kernels.getBody(), isPortable) && succeeded(requireFeatures(kernels)));
}

} // namespace kern::portable
