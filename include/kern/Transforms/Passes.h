// The passes from kern to kern. Compiler/Pipeline.cpp puts them in order, and gives them their names in kern-opt.
// Each reports its own errors.
#pragma once

#include "mlir/IR/BuiltinOps.h"

namespace kern {

/// Makes a concrete kernel of each instance, with the user's remap rules applied. No generic code, instance or rule is
/// left, nor any function that no kernel calls.
mlir::LogicalResult specialize(mlir::ModuleOp module);

/// Replaces the algorithms of programs, the reduces, scans and votes of groups and warps, and the atomics that the
/// target lacks, by library code. If the module has any of these, or a kernel with explicit groups, its calls are
/// inlined. It must be concrete.
mlir::LogicalResult expandAlgorithms(mlir::ModuleOp module);

/// Replaces each op that the target's rules or the library's define by a call of that definition, so that only
/// primitive ops are left. The module must be concrete.
mlir::LogicalResult remapIntrinsics(mlir::ModuleOp module);

/// Inlines every call, but those of functions that are marked `outline`.
mlir::LogicalResult inlineCalls(mlir::ModuleOp module);

/// Folds, merges, hoists and deletes, in concrete kern or in the low-level form. It changes no bit of any result, which
/// upstream's canonicalization does not promise for floats, and it costs a fraction of the time.
mlir::LogicalResult simplify(mlir::ModuleOp module);

/// Splits each kernel into a fast and a general variant, and puts in its place a program that chooses between them.
/// Each access gets a kern.assert, but for those of the fast variant that the program proves to be in bounds. It proves
/// more after inlineCalls and simplify.
mlir::LogicalResult insertChecks(mlir::ModuleOp module);

/// In the low-level form, computes in 32 bits what provably fits there.
mlir::LogicalResult narrowIndices(mlir::ModuleOp module);

/// In the low-level form, gives each thread of a GPU its place in the launch's box. Where that lets accesses be as wide
/// as the target's widest, a thread takes several consecutive indices.
mlir::LogicalResult coarsen(mlir::ModuleOp module);

/// Turns an op of `math`, or arith.remf, into kern's, unless every target has it as it is. Gives the op that is left.
mlir::FailureOr<mlir::Operation *> raiseForeignMath(mlir::Operation *op);

/// Deletes the functions and internal kernels of a concrete module that no other kernel or program reaches.
void eraseDeadFunctions(mlir::ModuleOp module);

/// Fails, with a message that names `pass`, if the module still holds generic code.
mlir::LogicalResult requireConcrete(mlir::ModuleOp module, llvm::StringRef pass);

} // namespace kern
