// Turns a concrete kernel, with its calls inlined and its algorithms expanded, into bytecode.
#pragma once

#include "Bytecode.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kern::debug {

/// Marks a register that allocateRegisters has yet to place. Each is written before it is read.
inline constexpr Register kTemporary = Register{1} << 31;

/// Puts the `count` temporaries after the kernel's other registers. Those that are never live together share one.
void allocateRegisters(Kernel &kernel, size_t count);

class Translator {
public:
  /// `nextSite` numbers the module's asserts and prints, in the order in which they stand.
  Translator(KernelOp source, uint32_t &nextSite) : source(source), nextSite(nextSite) {}

  mlir::FailureOr<Kernel> run();

private:
  using Registers = llvm::SmallVector<Register, 6>;

  struct View {
    Register array;
    Register address;
    Registers extents;
    Registers strides;
  };

  /// The first collective of each kind within a region.
  struct Collectives {
    mlir::Operation *ofGroup = nullptr;
    mlir::Operation *ofWarp = nullptr;
  };

  // Translator.cpp
  Register fresh() { return kTemporary | temporaryCount++; }
  Register constant(uint64_t bits);
  uint32_t placeOf(mlir::Operation *op);
  /// The result is good until the next instruction is added.
  Instruction &emit(Instruction instruction);
  /// The same, with the place of the current op.
  Instruction &emitPlaced(Instruction instruction);
  Register compute(Opcode opcode, Register x, Register y = kZero, Register z = kZero, Width width = {});
  Register call(Function function, Register x, Register y = kZero, Register z = kZero, Width width = {});
  Register negate(Register truth) { return compute(Opcode::Equal, truth); }
  size_t countLeaves(mlir::Type type);
  size_t firstLeaf(mlir::Type aggregate, unsigned position);
  Register scalar(mlir::Value value) { return leaves.find(value)->second.front(); }
  Registers leavesOf(mlir::ValueRange values);
  void define(mlir::ValueRange values, llvm::ArrayRef<Register> flat);
  void give(llvm::ArrayRef<Register> flat) { define(current->getResults(), flat); }
  mlir::LogicalResult translate(mlir::Block &block);
  mlir::LogicalResult translate(mlir::Operation *op);
  void translateReport(Opcode opcode, mlir::ValueRange values);
  mlir::LogicalResult translateGroupOp(mlir::Operation *op);

  // ControlFlow.cpp
  void findCollectives();
  bool requireAgreement(mlir::Operation *op, Register condition);
  size_t jump(Opcode opcode, Register condition = kZero);
  void land(size_t jump) { kernel.code[jump].number = kernel.code.size(); }
  Registers copyToFresh(llvm::ArrayRef<Register> from);
  void assign(llvm::ArrayRef<Register> to, Registers from);
  mlir::LogicalResult translateIf(mlir::scf::IfOp op);
  mlir::LogicalResult translateFor(mlir::scf::ForOp op);
  mlir::LogicalResult translateWhile(mlir::scf::WhileOp op);

  // Scalars.cpp
  Register asSigned(mlir::Value signless);
  Register compare(Predicate predicate, mlir::Type type, bool isSigned, Register x, Register y);
  Register convert(Register x, mlir::Type from, bool fromSigned, mlir::Type to, bool toSigned);
  mlir::LogicalResult translateNumeric(llvm::StringRef name, bool isSigned, llvm::ArrayRef<Register> operands);
  mlir::LogicalResult translateForeign(mlir::Operation *op);

  // Views.cpp
  View viewOf(mlir::Value value);
  void giveView(const View &view);
  Register addArray(Array array);
  View denseView(Register array, Register address, Registers extents, Register spacing);
  void takeParameter(mlir::Type type, const std::string &name, llvm::ArrayRef<uint32_t> written, Registers &flat);
  void require(Register condition, std::string message, Register first = kZero, Register second = kZero);
  Register step(const View &view, Register address, size_t axis, Register index);
  Register addressOf(const View &view, mlir::ValueRange indices);
  void load(mlir::Type element, Register array, Register address, const llvm::BitVector &wanted, Registers &flat);
  void findUsedLeaves(mlir::Value value, size_t first, llvm::BitVector &used);
  void store(mlir::Type element, Register array, Register address, llvm::ArrayRef<Register> &flat);
  Registers elementsOf(mlir::Value window);
  View slice(SliceOp op);
  View reshape(ReshapeOp op);
  View reinterpret(ReinterpretOp op);
  View field(FieldOp op);
  View window(WindowOp op);
  View allocate(mlir::Operation *op);
  void translateAtomic(AtomicOp op);
  void translateCopy(CopyAsyncOp op);
  /// False if it is no op on views.
  bool translateViewOp(mlir::Operation *op);

  KernelOp source;
  uint32_t &nextSite;
  Kernel kernel;
  mlir::Operation *current = nullptr;
  Register temporaryCount = 0;
  llvm::DenseMap<mlir::Value, Registers> leaves;
  llvm::DenseMap<mlir::Type, size_t> leafCounts;
  std::unordered_map<uint64_t, Register> constants;
  llvm::DenseMap<mlir::Location, uint32_t> places;
  llvm::DenseMap<mlir::Attribute, Register> tables;
  llvm::DenseMap<mlir::Region *, Collectives> collectives;
};

} // namespace kern::debug
