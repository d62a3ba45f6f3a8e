// A whole module of SPIR-V: what it asks of a device, and its binary form.
#pragma once

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/SPIRV/IR/SPIRVOps.h"

#include <list>
#include <set>

namespace kern::spv {

using Capabilities = std::set<mlir::spirv::Capability>;

/// Refuses what is not in the portable form, or is past SPIR-V's own limits.
mlir::LogicalResult verifyTranslatable(mlir::gpu::GPUModuleOp kernels);

/// Converts the arithmetic of the translated functions, and deletes what is unused.
mlir::LogicalResult finishFunctions(mlir::spirv::ModuleOp code, mlir::spirv::ExecutionModel model);

/// What the types and ops of the module need. Upstream's deduction misses 64-bit atomics.
Capabilities capabilitiesUsedBy(mlir::spirv::ModuleOp code);

/// The instructions of a module, to add what the dialect cannot say.
struct Binary {
  /// Its opcode, then its operands.
  using Instruction = llvm::SmallVector<uint32_t, 6>;
  using Position = std::list<Instruction>::iterator;

  static mlir::FailureOr<Binary> serialize(mlir::spirv::ModuleOp code);

  static bool is(const Instruction &instruction, mlir::spirv::Opcode opcode) {
    return instruction[0] == llvm::to_underlying(opcode);
  }
  Position find(mlir::spirv::Opcode opcode);
  /// The instruction that defines a type.
  const Instruction &type(uint32_t id);
  /// Inserts an instruction that has a type and a result, and gives the result's id.
  uint32_t define(Position before, mlir::spirv::Opcode opcode, uint32_t type, llvm::ArrayRef<uint32_t> operands);
  [[nodiscard]] std::string bytes() const;

  llvm::SmallVector<uint32_t> header;
  std::list<Instruction> instructions;
};

} // namespace kern::spv
