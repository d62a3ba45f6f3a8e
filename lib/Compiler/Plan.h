// Turns a kern.program into the steps that the runtime walks.
#pragma once

#include "kern/ABI/Artifact.h"
#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace kern {

class Plan {
public:
  using Register = uint32_t;
  using Registers = llvm::SmallVector<Register, 4>;

  struct Launch {
    mlir::StringAttr kernel;
    Registers extents;
    /// The stream's words, then all the words of the arguments. The kernel takes some of them.
    Registers words;
  };

  /// The program's assertions are numbered from `firstSite` on.
  explicit Plan(uint32_t firstSite) : firstSite(firstSite) {}

  mlir::LogicalResult build(ProgramOp program);

  /// Adds to `found` every register whose value `target` may be a copy of, and `target` itself.
  void findSources(Register target, llvm::DenseSet<Register> &found) const;

  Register registerCount = 0;
  std::vector<format::Step> steps;
  std::vector<Launch> launches;
  std::vector<AssertOp> assertions;

private:
  Registers fresh(unsigned count);
  Register emit(format::Opcode opcode, Register a, Register b = 0, Register c = 0);
  Register constant(uint64_t bits);
  Register negation(Register truth) { return emit(format::Opcode::Xor, truth, constant(1)); }
  void copy(llvm::ArrayRef<Register> to, llvm::ArrayRef<Register> from);
  Registers wordsOf(mlir::ValueRange values);
  Registers defineFresh(mlir::ValueRange values);
  mlir::LogicalResult add(mlir::Block &block);
  mlir::LogicalResult add(mlir::Operation &op);
  void addAssertion(AssertOp op);
  mlir::LogicalResult addBranch(mlir::scf::IfOp op);
  mlir::LogicalResult addLoop(mlir::scf::ForOp op);
  std::optional<Registers> evaluate(mlir::Operation *op);
  Register wrap(Register x, mlir::Type type);
  std::optional<Register> evaluateArithmetic(mlir::Operation *op, Register x, Register y);

  llvm::DenseMap<mlir::Value, Registers> registers;
  uint32_t firstSite;
  unsigned depth = 0;
};

} // namespace kern
