// Writes one concrete kernel or program from normalized upstream IR. Numbers keep their signless types between ops, and
// each memref becomes a view, whose type follows from how it was made.
#pragma once

#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/BitVector.h"

namespace kern {

/// Threads along z, y and x, as kern orders its axes.
using BlockShape = std::array<int64_t, 3>;

class Importer {
public:
  /// `host` is the program that launches this kernel, if there is one. Whatever the kernel takes from it is passed.
  Importer(mlir::SymbolTable &symbols, mlir::Location loc, Importer *host = nullptr);

  // Entries.cpp
  /// An entry that users launch over the last `rank` axes. Bit k of `unsignedParameters` is for parameter k.
  mlir::LogicalResult importKernel(mlir::gpu::GPUFuncOp kernel, llvm::StringRef name, BlockShape shape, unsigned rank,
                                   const llvm::BitVector &unsignedParameters);
  mlir::LogicalResult importProgram(mlir::FunctionOpInterface function, const llvm::BitVector &unsignedParameters);

private:
  using Values = llvm::SmallVector<mlir::Value>;

  // Entries.cpp
  mlir::LogicalResult takeParameters(mlir::ValueRange parameters, const llvm::BitVector &areUnsigned);
  void startKernel(mlir::Operation *scope, BlockShape threads, unsigned axes);
  KernelOp finishKernel(llvm::StringRef name);
  mlir::ArrayAttr finishBody(mlir::Region &region);
  mlir::Value capture(mlir::Value source);
  mlir::LogicalResult launch(mlir::Operation *scope, llvm::StringRef name, const Values &grid, BlockShape threads,
                             llvm::function_ref<mlir::LogicalResult(Importer &)> fill);
  template <typename Launch>
  mlir::LogicalResult launchGrid(Launch op, mlir::Operation *scope, llvm::StringRef name,
                                 llvm::function_ref<mlir::LogicalResult(Importer &)> fill);
  mlir::LogicalResult launchLoop(mlir::scf::ParallelOp loop);
  /// Nothing if the op is one that kernels have too.
  std::optional<mlir::LogicalResult> convertOnHost(mlir::Operation *op);

  // Importer.cpp
  mlir::Value get(mlir::Value source);
  /// With one of kern's own types.
  mlir::Value getSigned(mlir::Value source, bool isUnsigned = false);
  Values getSigned(mlir::ValueRange sources);
  mlir::Value getSigned(mlir::OpFoldResult source);
  mlir::Value as(mlir::Type type, mlir::Value value);
  mlir::LogicalResult give(mlir::Value source, mlir::Value made);
  mlir::Value index(int64_t number);
  template <typename Op>
  mlir::Value apply(mlir::Value x, mlir::Value y) {
    return builder.createOrFold<Op>(x, y);
  }
  mlir::Value compare(Predicate predicate, mlir::Value x, mlir::Value y);
  mlir::Value divideUp(mlir::Value x, mlir::Value y);
  /// All but the terminator.
  mlir::LogicalResult convertBlock(mlir::Block &block);
  mlir::LogicalResult convert(mlir::Operation *op);
  mlir::LogicalResult convertStructured(mlir::Operation *op);
  /// Runs the loop's axes from `axis` on in turn. Gives what it has reduced.
  mlir::FailureOr<Values> convertLoop(mlir::scf::ParallelOp loop, unsigned axis, const Values &carried);
  mlir::Value raiseInteger(mlir::Operation *op);
  mlir::Value raiseHostDivision(mlir::Operation *op);
  mlir::Value expandMath(mlir::Operation *op);

  // Views.cpp
  mlir::Value extent(mlir::Value view, int64_t axis);
  mlir::Value product(mlir::ValueRange factors);
  /// With a type that any view of its rank and space can take.
  mlir::Value loosen(mlir::Value value);
  mlir::Value reshape(mlir::Value view, mlir::ValueRange extents);
  Values sizesOf(mlir::MemRefType type, mlir::ValueRange dynamicSizes);
  mlir::LogicalResult allocate(mlir::Value source, mlir::ValueRange dynamicSizes, bool isShared);
  mlir::LogicalResult convertSubview(mlir::memref::SubViewOp op);
  mlir::LogicalResult convertGlobal(mlir::memref::GetGlobalOp op);
  mlir::LogicalResult convertAtomic(mlir::memref::AtomicRMWOp op);
  mlir::LogicalResult updateInLoop(mlir::Value result, mlir::Value view, const Values &indices,
                                   llvm::function_ref<mlir::FailureOr<mlir::Value>(mlir::Value)> next);
  mlir::LogicalResult convertMemRef(mlir::Operation *op);

  // Groups.cpp
  template <typename Op>
  mlir::Value position(mlir::gpu::Dimension dimension);
  mlir::Value groupPosition(mlir::gpu::Dimension dimension);
  void definePositions(mlir::gpu::LaunchOp op);
  mlir::Value threadNumber();
  mlir::Value lane();
  mlir::LogicalResult convertShuffle(mlir::gpu::ShuffleOp op);
  template <typename Op>
  mlir::LogicalResult convertReduce(mlir::Operation *op, std::optional<mlir::gpu::AllReduceOperation> kind);
  mlir::LogicalResult convertPrint(mlir::gpu::PrintfOp op);
  mlir::LogicalResult convertGpu(mlir::Operation *op);

  mlir::SymbolTable &symbols;
  Importer *host;
  mlir::Location entryLoc;
  std::string entryName;
  /// What is captured or shared is made in the prologue, which joins the body at the end.
  std::unique_ptr<mlir::Block> prologue = std::make_unique<mlir::Block>();
  std::unique_ptr<mlir::Block> body = std::make_unique<mlir::Block>();
  mlir::ImplicitLocOpBuilder builder;
  llvm::DenseMap<mlir::Value, mlir::Value> values;
  llvm::DenseMap<mlir::Operation *, mlir::Value> globals;
  Values passed; ///< The host's values, one for each parameter.
  bool hasFailed = false;

  bool isProgram = false;
  bool hasGroups = false;
  BlockShape shape = {1, 1, 1};
  unsigned rank = 0;
  int64_t subgroupSize = 1;
  /// The kernel counts on larger subgroups than the target's warps, so its shuffles go through shared memory.
  bool imitatesSubgroups = false;
};

/// Whether it is in the address space that a group shares.
bool isWorkgroupMemory(mlir::Type type);

} // namespace kern
