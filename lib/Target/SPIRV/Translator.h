// The portable form in the spirv dialect: what the flavours for Vulkan and OpenCL have in common.
#pragma once

#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"
#include "mlir/IR/IRMapping.h"

namespace kern::spv {

namespace spirv = mlir::spirv;
using mlir::Type;
using mlir::Value;

inline Space spaceOf(Value root) { return llvm::cast<RootType>(root.getType()).getSpace(); }
inline Type pointeeOf(Value pointer) { return llvm::cast<spirv::PointerType>(pointer.getType()).getPointeeType(); }
inline unsigned bytesOf(Type type) {
  auto vector = llvm::dyn_cast<mlir::VectorType>(type);
  return (vector ? vector.getNumElements() * vector.getElementTypeBitWidth() : type.getIntOrFloatBitWidth()) / 8;
}

/// Neither API takes an access that is aligned to less than its size, so such a one goes in pieces of this many bytes.
inline unsigned pieceSize(Type type, uint64_t alignment) {
  return llvm::MinAlign(bytesOf(type), std::max<uint64_t>(alignment, 1));
}

/// Extends `x` with zeros, or truncates it.
Value resizeInteger(mlir::ImplicitLocOpBuilder &builder, Value x, unsigned width);

/// The bytes of a table, padded to a multiple of 8.
std::string contentsOf(MemTableOp table);

/// Appends a spirv.func that does what a gpu.func or func.func does. Its arith and math ops are copied as they are. A
/// subclass supplies memory, positions and the kernel's arguments.
class FunctionTranslator {
public:
  FunctionTranslator(mlir::FunctionOpInterface source, spirv::ModuleOp module)
      : source(source), module(module), builder(source.getLoc(), source.getContext()) {}
  FunctionTranslator(const FunctionTranslator &) = delete;
  FunctionTranslator &operator=(const FunctionTranslator &) = delete;
  virtual ~FunctionTranslator() = default;

  /// Reports its own errors.
  mlir::LogicalResult run();

protected:
  using Values = llvm::SmallVector<Value>;

  virtual Type rootType(Space space) = 0;
  virtual std::string kernelName() = 0;
  virtual llvm::SmallVector<Type> kernelParameters() = 0;
  /// At the top of the function: makes its memory, and maps the arguments of a kernel.
  virtual mlir::LogicalResult enter() = 0;
  /// After `enter`, makes the kernel an entry point.
  virtual void declareEntryPoint() = 0;
  /// What an id, a root's source, kern.mem.address or a warp's op gives. Null for any other op.
  virtual Value translateOwn(mlir::Operation *op) = 0;
  /// The size of the pieces in which an access goes.
  virtual unsigned pieceOf(Value root, Type type, uint64_t alignment) { return pieceSize(type, alignment); }
  /// `root` is the source's, and `offset` is translated.
  virtual Value loadPiece(Value root, Value offset, Type type) = 0;
  virtual void storePiece(Value root, Value offset, Value value) = 0;
  /// Relaxed.
  virtual Value applyAtomic(MemAtomicOp op) = 0;
  /// The kinds of memory that a barrier or a fence orders.
  virtual spirv::MemorySemantics orderedMemory() = 0;

  template <typename Op, typename... Arguments>
  Op make(Arguments &&...arguments) {
    return Op::create(builder, std::forward<Arguments>(arguments)...);
  }
  Value integer(uint64_t number, unsigned width = 64) {
    return make<mlir::arith::ConstantOp>(
        builder.getIntegerAttr(builder.getIntegerType(width), llvm::APInt(width, number)));
  }
  Value bitcast(Value x, Type type) { return x.getType() == type ? x : make<mlir::arith::BitcastOp>(type, x); }
  Value plus(Value x, uint64_t y) {
    return y == 0 ? x : make<mlir::arith::AddIOp>(x, integer(y, x.getType().getIntOrFloatBitWidth()));
  }
  Values mapped(mlir::ValueRange values) {
    return llvm::map_to_vector<6>(values, [&](Value value) { return mapping.lookup(value); });
  }
  bool isKernel() { return llvm::isa<mlir::gpu::GPUFuncOp>(source); }

  Value makeVariable(Type type, mlir::Attribute initial = {});
  /// The address of the module's variable of this name, which is made if there is none.
  Value global(const llvm::Twine &name, Type type, spirv::StorageClass space);
  Value readBuiltin(spirv::BuiltIn name, Type type);
  void emitLoop(llvm::function_ref<Value()> test, llvm::function_ref<void()> body = [] {});
  Value loadAligned(Value pointer);
  void storeAligned(Value pointer, Value value);
  /// A relaxed atomic. `values` are as for kern.mem.atomic.
  Value atomicAt(Value pointer, AtomicAction action, mlir::ValueRange values, spirv::Scope scope,
                 bool isUnsigned = true);
  static spirv::Scope scopeOf(Scope scope) {
    return scope == Scope::Device ? spirv::Scope::Device : spirv::Scope::Workgroup;
  }
  void declareEntryPoint(spirv::ExecutionModel model);
  void declareMode(spirv::ExecutionMode mode, llvm::ArrayRef<int32_t> values = {});

  mlir::FunctionOpInterface source;
  spirv::ModuleOp module;
  mlir::ImplicitLocOpBuilder builder;
  spirv::FuncOp function;
  mlir::IRMapping mapping;

private:
  Type typeOf(Type type);
  Type resultType(mlir::TypeRange types);
  Values makeVariables(mlir::TypeRange types);
  Values read(mlir::ValueRange variables);
  void write(mlir::ValueRange variables, mlir::ValueRange values);
  void emitIf(Value condition, llvm::function_ref<void()> then, llvm::function_ref<void()> otherwise = [] {});
  void emitFence(Scope scope);

  void translate(mlir::Block &block);
  void translate(mlir::Operation *op);
  void translateIf(mlir::scf::IfOp op);
  void translateFor(mlir::scf::ForOp op);
  void translateWhile(mlir::scf::WhileOp op);
  Value translateLoad(MemLoadOp op);
  void translateStore(MemStoreOp op);
  Value translateAtomic(MemAtomicOp op);

  llvm::SetVector<mlir::Attribute> inputs;
};

/// Converts the arith and math ops, to GLSL's instructions or OpenCL's as the module's memory model says.
mlir::LogicalResult convertArithmetic(spirv::ModuleOp module);

} // namespace kern::spv
