// The program through which the host launches a kernel.
#pragma once

#include "kern/Dialect/Ops.h"

namespace kern {

/// Makes a concrete kernel the general variant `NAME$general`, and adds the program NAME, whose last op but one
/// launches it. The kernel's calls must be inlined.
///
/// If it has explicit groups, its shared arrays move to its top, and it gets one more parameter, which it does not use:
/// the bytes that they take, as Artifact.fbs describes them. The program computes that.
mlir::FailureOr<ProgramOp> makeEntry(KernelOp kernel, mlir::SymbolTable &symbols);

/// Replaces the launches of a kernel by the body of its entry program, which goes if the kernel is internal.
void inlineEntry(ProgramOp entry, KernelOp kernel, llvm::ArrayRef<LaunchOp> launches, mlir::SymbolTable &symbols);

} // namespace kern
