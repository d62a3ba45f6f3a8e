// Rewrites one concrete routine in the low-level form, where each value is a list of signless scalars and roots.
#pragma once

#include "Scalars.h"
#include "kern/ABI/Launch.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kern {

class Flattener : ScalarBuilder {
public:
  /// `sites` gets an entry for each assert and print.
  Flattener(mlir::gpu::GPUModuleOp gpuModule, llvm::SmallVectorImpl<mlir::Attribute> &sites);

  mlir::LogicalResult convert(KernelOp kernel);
  mlir::LogicalResult convert(FuncOp function);

private:
  using Values = llvm::SmallVector<Value, 4>;

  /// The leaves of a view, in this order. The offset and the strides are in bytes.
  struct View {
    Value root;
    Value offset;
    Values extents;
    Values strides;
  };

  // Flattener.cpp: structure.
  void appendLeafTypes(Type type, llvm::SmallVectorImpl<Type> &types);
  llvm::SmallVector<Type> leafTypes(mlir::TypeRange types);
  Values leavesOf(mlir::ValueRange values);
  Value scalar(Value value) { return leaves.find(value)->second.front(); }
  void define(mlir::ValueRange values, mlir::ValueRange flat);
  mlir::LogicalResult convertBlock(mlir::Block &block);
  mlir::LogicalResult convertOp(mlir::Operation *op);
  mlir::LogicalResult convertStructured(mlir::Operation *op);
  void convertForeign(mlir::Operation *op);
  std::pair<size_t, size_t> itemRange(Type aggregate, unsigned position);

  // Kernel.cpp: what a kernel takes from the runtime, and what it reports.
  Value takeWord(unsigned word, Type type);
  Value streamWord(StreamWord word);
  void takeParameter(Type type, bool aligned, unsigned &word, Values &flat);
  Values siteWords(mlir::Operation *op, llvm::StringRef message, mlir::ValueRange values);
  void convertAssert(AssertOp op);
  void convertPrint(PrintOp op);

  // Memory.cpp: views and accesses.
  View viewOf(Value value);
  void define(Value value, const View &view);
  Values denseStrides(mlir::ValueRange extents, Value last);
  View staticView(Value root, Value offset, ViewType type);
  Value offsetOf(const View &view, mlir::ValueRange indices);
  Values load(Value view, Value element);
  void store(Value view, Value element, mlir::ValueRange flat, bool streaming = false);
  View slice(SliceOp op);
  View deriveView(mlir::Operation *op);
  mlir::LogicalResult allocateLocals(KernelOp kernel);
  void convertLocal(LocalOp op);
  void convertTable(TableOp op);

  // Transfers.cpp: atomics and windows.
  void convertAtomic(AtomicOp op);
  void pollForFailure(mlir::scf::WhileOp original, mlir::Block *body);
  int64_t chunkOf(Value window);
  mlir::VectorType vectorFor(Value window);
  Values ifAligned(mlir::ValueRange windows, int64_t chunk, llvm::function_ref<Values()> wide,
                   llvm::function_ref<Values()> plain);
  Values loadEach(Value window);
  void storeEach(Value window, mlir::ValueRange flat);
  Values loadWindow(Value window);
  void storeWindow(Value window, mlir::ValueRange flat);
  void convertCopy(CopyAsyncOp op);
  void convertPrefetch(PrefetchOp op);

  // Groups.cpp: explicit groups.
  /// One of gpu's ids, which is below `count`.
  template <typename Op, typename... Dimension>
  Value position(int64_t count, Dimension... dimension);
  Value lane();
  Value laneCount();
  Value threadId(size_t axis);
  int64_t mostGroups(size_t axis);
  void placeFixedArrays(KernelOp kernel);
  void convertShared(SharedOp op);
  void convertShuffle(mlir::Operation *op, Direction direction);
  Value match(mlir::ValueRange values);
  mlir::LogicalResult convertGroupOp(mlir::Operation *op);

  mlir::gpu::GPUModuleOp gpuModule;
  llvm::SmallVectorImpl<mlir::Attribute> &sites;
  TargetDescription target;
  llvm::DenseMap<Value, Values> leaves;

  // Of a kernel alone.
  KernelOp source;
  mlir::Block *entry = nullptr;
  llvm::SmallVector<mlir::NamedAttrList> argumentAttributes;
  std::array<Value, kStreamWordCount> streamWords;
  /// The root and offset of each kern.local.
  llvm::DenseMap<mlir::Operation *, std::pair<Value, int64_t>> locals;
  /// The root of every local array that is chosen at run time.
  MemLocalOp chosenLocals;

  // Of a kernel with explicit groups alone.
  std::optional<GroupLayout> layout;
  Values groupCounts;
  Value sharedRoot;
  llvm::DenseMap<mlir::Operation *, int64_t> sharedOffsets;
  /// Where the next shared array goes whose size is not fixed.
  Value sharedEnd;
};

/// A name for `symbol` that every assembler takes, and that differs for different symbols.
std::string mangle(llvm::StringRef symbol);

} // namespace kern
