// The unit of work is a gang: Kernel::width indices of one row, or one explicit group. Gangs are numbered in C order,
// so any shape is one range, and any part of that range is five boxes at most.
#include "CpuLaunch.h"

#include "kern/Runtime/Error.h"

#include <bit>
#include <exception>

namespace kern::runtime {
namespace {

// Work is counted in gangs times Kernel::cost, which is very roughly cycles.

/// Below this, handing work to another core takes longer than doing it.
constexpr uint64_t kParallelWork = 1 << 14;
/// A chunk should dwarf the cost of claiming it...
constexpr uint64_t kMinChunkWork = 1 << 12;
/// ...and end soon enough that a failure stops the launch promptly.
constexpr uint64_t kMaxChunkWork = 1 << 22;
/// The longest chunk, in gangs, of a kernel whose cost is unknown.
constexpr uint64_t kMaxUnevenChunk = 1 << 12;

bool hasFailed(StreamStatus &status) { return std::atomic_ref(status.failed).load(std::memory_order_relaxed) != 0; }

/// The box, then the address of shared memory.
using Box = std::array<int64_t, size_t{2} * kMaxIndexRank + 1>;

/// At least `bytes` that are the calling thread's own, and stay until it asks again. Null if there is no room.
std::byte *scratchOfThread(size_t bytes) {
  // A kernel with huge local arrays must not keep their memory for good.
  constexpr size_t kMostKept = 4 << 20;
  struct alignas(kCpuSharedAlignment) Line {
    std::array<std::byte, kCpuSharedAlignment> bytes;
  };
  thread_local std::unique_ptr<Line[]> lines;
  thread_local size_t size = 0;
  if (!lines || size < bytes || (size > kMostKept && bytes <= kMostKept)) {
    lines.reset();
    lines.reset(new (std::nothrow) Line[bytes / sizeof(Line) + 1]);
    size = bytes;
  }
  return reinterpret_cast<std::byte *>(lines.get());
}

class GangSpace {
public:
  GangSpace(CpuKernel function, const Dispatch &dispatch)
      : function(function), words(dispatch.words), status(*dispatch.status), interruption(dispatch.interruption),
        rank(dispatch.kernel.rank), width(dispatch.kernel.width), hasGroups(dispatch.kernel.hasGroups),
        frameBytes((dispatch.kernel.frameBytes + kCpuSharedAlignment - 1) / kCpuSharedAlignment * kCpuSharedAlignment),
        sharedBytes(dispatch.sharedBytes) {
    for (size_t axis = 0; axis < rank; ++axis)
      extents[axis] = counts[axis] = dispatch.extents[axis];
    counts[rank - 1] = (counts[rank - 1] - 1) / width + 1;
    for (size_t axis = rank; axis-- > 0;) {
      strides[axis] = total;
      total *= counts[axis];
    }
  }

  [[nodiscard]] uint64_t size() const { return total; }

  void runAll() const {
    Box box{};
    for (size_t axis = 0; axis < rank; ++axis)
      box[rank + axis] = static_cast<int64_t>(extents[axis]);
    call(box);
  }

  static bool runChunk(const void *context, uint64_t begin, uint64_t end) {
    const auto &space = *static_cast<const GangSpace *>(context);
    while (begin < end && !hasFailed(space.status) && !space.interruption.isRequested)
      begin += space.runBox(begin, end - begin);
    return begin == end;
  }

  void requireAllRan() const {
    if (lackedMemory)
      fail(KERN_ERROR_OUT_OF_MEMORY, "cannot allocate the ", frameBytes + sharedBytes, " bytes that a group needs");
  }

private:
  void call(Box &box) const {
    if (hasGroups) {
      std::byte *scratch = scratchOfThread(frameBytes + sharedBytes);
      if (!scratch) {
        lackedMemory = true;
        return;
      }
      box[2 * rank] = std::bit_cast<int64_t>(scratch + frameBytes);
    }
    interruption.call(function, box.data(), words);
  }

  /// Runs the largest box that starts at gang `first` and has at most `limit` gangs, and gives their number.
  [[nodiscard]] uint64_t runBox(uint64_t first, uint64_t limit) const {
    Box box{};
    uint64_t taken = 0;
    for (size_t axis = 0; axis < rank; ++axis) {
      uint64_t begin = first / strides[axis];
      first %= strides[axis];
      uint64_t length = 1;
      if (taken != 0) {
        length = counts[axis];
      } else if (first == 0 && limit >= strides[axis]) {
        length = std::min(limit / strides[axis], counts[axis] - begin);
        taken = length * strides[axis];
      }
      uint64_t scale = axis == rank - 1 ? width : 1;
      box[axis] = static_cast<int64_t>(begin * scale);
      box[rank + axis] = static_cast<int64_t>(std::min((begin + length) * scale, extents[axis]));
    }
    call(box);
    return taken;
  }

  CpuKernel function;
  const uint64_t *words;
  StreamStatus &status;
  const Interruption &interruption;
  size_t rank;
  uint64_t width;
  bool hasGroups;
  size_t frameBytes;
  size_t sharedBytes;
  mutable std::atomic<bool> lackedMemory = false;
  uint64_t total = 1;
  std::array<uint64_t, kMaxIndexRank> extents{}; ///< In indices.
  std::array<uint64_t, kMaxIndexRank> counts{};  ///< The same, but with the last axis in gangs.
  std::array<uint64_t, kMaxIndexRank> strides{}; ///< In gangs.
};

Job makeJob(const GangSpace &space, uint64_t cost) {
  Job job{.run = GangSpace::runChunk, .context = &space, .begin = 0, .end = space.size()};
  if (cost == 0) { // Any gang may hold much of the work.
    job.minChunk = 1;
    job.maxChunk = kMaxUnevenChunk;
    job.chunkShift = 5;
  } else {
    job.minChunk = kMinChunkWork / cost + 1;
    job.maxChunk = kMaxChunkWork / cost + 1;
    job.chunkShift = 2;
  }
  return job;
}

void runSpace(const GangSpace &space, uint64_t cost, ThreadPool &pool) {
  if (space.size() == 1 || (cost != 0 && space.size() < kParallelWork && space.size() * cost < kParallelWork))
    return space.runAll();
  // While another stream has the pool, this thread works alone, and asks again after each chunk.
  for (Job job = makeJob(space, cost); job.begin < job.end && !pool.tryRun(job);) {
    uint64_t end = job.begin + job.chunkOf(job.end - job.begin);
    if (!job.run(job.context, job.begin, end))
      return;
    job.begin = end;
  }
}

void runHere(CpuKernel function, const Dispatch &dispatch, ThreadPool &pool) {
  GangSpace space(function, dispatch);
  runSpace(space, dispatch.kernel.cost, pool);
  space.requireAllRan();
}

} // namespace

void runOnCpu(CpuKernel function, const Dispatch &dispatch, ThreadPool &pool) {
  if (hasFailed(*dispatch.status))
    return;
  if (hasStackForKernels())
    return runHere(function, dispatch, pool);

  // The new thread inherits this one's float mode, which the stream has set.
  std::exception_ptr error;
  auto body = [&] {
    try {
      runHere(function, dispatch, pool);
    } catch (...) {
      error = std::current_exception();
    }
  };
  callWithStackForKernels(
      [](void *argument) -> void * {
        (*static_cast<decltype(body) *>(argument))();
        return nullptr;
      },
      &body);
  if (error)
    std::rethrow_exception(error);
}

} // namespace kern::runtime
