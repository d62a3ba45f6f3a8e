// The low-level form, which serves every back end: a gpu.module of arith, math, scf and kern.mem on signless scalars.
// Each gpu.func is one thread of a kernel, and reads its index from gpu.global_id, whose x is the last axis. This file
// names the attributes that go with it.
//
// With explicit groups it reads gpu.block_id in the same way. A group is one row of threads, which have gpu.thread_id
// x, gpu.subgroup_id and gpu.lane_id, each with its upper bound; they use the barriers and kern.sync.
#pragma once

#include "kern/Dialect/Types.h"

namespace kern::low {

/// The most that an extent may be in a fast variant. It leaves room for `i + 1` and for a partial gang within 31 bits.
inline constexpr int64_t kMaxFastExtent = (int64_t{1} << 31) - (int64_t{1} << 16);

/// Each shared array takes a whole number of these, so that the widest access of a thread can be aligned.
inline constexpr int64_t kSharedAlignment = 16;

// On the module.
/// For each place that fails or prints, a dictionary of `kernel`, `location`, `message` and `types`.
inline constexpr llvm::StringLiteral kSites = "kern.low.sites";

// On a gpu.func.
/// The name of the kern.kernel that it came from.
inline constexpr llvm::StringLiteral kSource = "kern.low.source";
inline constexpr llvm::StringLiteral kRank = "kern.low.rank";
inline constexpr llvm::StringLiteral kFast = "kern.low.fast";
/// These three are as in the artifact's `Kernel`. The last two are set when the index space is mapped.
inline constexpr llvm::StringLiteral kGroupSize = "kern.low.group_size";
inline constexpr llvm::StringLiteral kWidth = "kern.low.width";
inline constexpr llvm::StringLiteral kCost = "kern.low.cost";
/// These two are as on the kern.kernel. The first also stands on its program.
inline constexpr llvm::StringLiteral kGroupShape = "kern.low.group_shape";
inline constexpr llvm::StringLiteral kOccupancy = "kern.low.occupancy";
/// As in the artifact's `Kernel`.
inline constexpr llvm::StringLiteral kFrameBytes = "kern.low.frame_bytes";
inline constexpr llvm::StringLiteral kWarpSize = "kern.low.warp_size";

// On an argument of a gpu.func.
/// Its position among the stream's words, the words of all the kernel's parameters, and the extents of the launch.
/// Unused words lose their arguments when the index space is mapped.
inline constexpr llvm::StringLiteral kWord = "kern.low.word";
/// The greatest value that it may have; the least is then 0.
inline constexpr llvm::StringLiteral kLimit = "kern.low.limit";
/// A power of two that divides it, or the address of a root.
inline constexpr llvm::StringLiteral kMultiple = "kern.low.multiple";
/// The root of an array without gaps. Two numbers: how many extents follow it as arguments until then, and the bytes
/// that their product counts.
inline constexpr llvm::StringLiteral kDense = "kern.low.dense";
/// The kernel stores through this root.
inline constexpr llvm::StringLiteral kWritten = "kern.low.written";

// On an scf.if.
/// Its condition hardly ever holds.
inline constexpr llvm::StringLiteral kRare = "kern.low.rare";

// On a kern.mem.prefetch.
/// The line is wanted so soon that it should go to the first level of cache.
inline constexpr llvm::StringLiteral kSoon = "kern.low.soon";

/// The number of 64-bit words in which a value of `type` is passed to a kernel.
inline unsigned countWords(mlir::Type type) {
  if (auto view = llvm::dyn_cast<ViewType>(type))
    return 1 + 2 * view.getRank();
  unsigned count = isAggregate(type) ? 0 : 1;
  for (mlir::Type item : itemTypes(type))
    count += countWords(item);
  return count;
}

} // namespace kern::low
