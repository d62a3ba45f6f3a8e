// The portable form: the part of the low-level form that OpenCL and Vulkan both take. In it:
//
// - Values are i1, i8 to i64, f32, f64 and roots. There is no f16. The only indices are gpu.thread_id, block_id and
//   block_dim, each on its way to an arith.index_cast or arith.index_castui.
// - Only a target with wide accesses has vectors. They are two of i64, and go from an aligned load of global memory
//   to vector.extract, or from vector.from_elements to such a store.
// - kern.mem.trap has no words, and returns from the kernel. No thread meets a collective after it.
// - The collectives are kern.group.barrier and, with warps of several threads, kern.warp.barrier, kern.sync.ballot and
//   kern.sync.shuffle.
// - Atomics are on i32 and i64. There is no kern.mem.root, copy_async or prefetch.
// - A func.func takes and gives numbers and global roots, and is not recursive.
#pragma once

#include "kern/Dialect/Ops.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"

namespace kern::portable {

/// On a kern.mem.shared: it is not the kernel's shared memory, but kVoteBytes more, which are accessed as i32. A kernel
/// has one such op at most, at its top, and only loads, stores and atomics use it.
inline constexpr llvm::StringLiteral kVotes = "kern.low.votes";
inline constexpr unsigned kVoteBytes = 8;

/// Maps the index space, and gives the portable form. Reports its own errors. The traps after a kernel's last
/// collective return, as long as the top-level ops that hold them have `mostReturns` at most. The others skip ahead.
mlir::LogicalResult mapIndexSpace(mlir::ModuleOp module, unsigned mostReturns = UINT_MAX);

/// Refuses what is not in the portable form, or needs a feature that the target lacks.
mlir::LogicalResult verify(mlir::gpu::GPUModuleOp kernels);

/// Whether a thread may read what another thread of the launch wrote to global memory, after a barrier, a fence or an
/// ordered atomic. Plain accesses must then go past any cache that the threads do not share.
bool passesDataGlobally(mlir::gpu::GPUFuncOp kernel);

// The steps of mapIndexSpace.

/// Turns counts into atomics, and failures into reports after which no barrier is stranded.
void lowerFailuresAndVotes(mlir::gpu::GPUFuncOp kernel, unsigned mostReturns);

/// Makes each wide access to global memory one of integers, and splits the others.
void lowerWideAccesses(mlir::Operation *root);

/// Holds each f16 in an i16, and converts it with integer arithmetic.
void lowerHalves(mlir::Operation *root);

} // namespace kern::portable
