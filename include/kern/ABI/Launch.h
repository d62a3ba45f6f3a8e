// How the runtime calls a kernel, and how a kernel reports back. Stored artifacts depend on every constant and layout
// here, so a change raises kArtifactVersion.
//
// Everything is passed in 64-bit words. A signed integer is sign-extended, an unsigned one or a bool zero-extended, and
// a float has its bits at the low end. A view is 1 + 2 * rank words: the address of its first element, its extents,
// and its strides in bytes.
//
// One call covers a box of the index space: `rank` words for its first index, then `rank` words for its end, slowest
// axis first. The box is never empty, and starts on a multiple of Kernel.width along the last axis. A CPU kernel loops
// over the box. A GPU kernel takes the box and then its argument words as 64-bit parameters; its x axis is the last,
// each thread takes Kernel.width indices along it, and threads outside the box do nothing.
//
// The index space of a kernel with explicit groups counts those, and its width is 1. On a GPU each group is one row of
// threads. On the CPU the box has one more word: the address of shared memory, a multiple of kCpuSharedAlignment, with
// Kernel.frame_bytes free below it.
//
// On Vulkan the box and the words are push constants. If they are more than kMaxPushedWords, the only push constant is
// the device address at which they lie. There are no descriptors.
//
// OpenCL has buffers and no addresses, so each word in Kernel.roots is an offset in bytes from a buffer, which may be
// null. A kernel takes those buffers; then the box and the words, each as a ulong; and with explicit groups, its shared
// memory as a __local pointer. If that makes more than kMaxOpenCLParameters, one buffer holds the box and the words.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kern {

inline constexpr unsigned kMaxIndexRank = 3;
inline constexpr unsigned kMaxViewRank = 8;
/// The most groups along one axis of a launch. Thread numbers then cannot overflow.
inline constexpr int64_t kMaxGroupCount = int64_t{1} << 40;
/// A plan stops counting the bytes of a shared array here, so that they cannot overflow.
inline constexpr int64_t kManySharedBytes = int64_t{1} << 31;
inline constexpr size_t kCpuSharedAlignment = 128;
inline constexpr uint64_t kScratchAlignment = 256;
/// How deep the If and For steps of a plan may nest.
inline constexpr unsigned kMaxPlanDepth = 256;

/// These fill the 128 and 1024 bytes that every device takes.
inline constexpr unsigned kMaxPushedWords = 16;
inline constexpr unsigned kMaxOpenCLParameters = 128;

/// The 32-bit specialization constants of a Vulkan kernel.
enum VulkanConstant : uint8_t {
  kGroupSizeX,
  kGroupSizeY,
  kGroupSizeZ,
  kSharedBytes, ///< A positive multiple of 16.
};

using CpuKernel = void (*)(const int64_t *box, const uint64_t *words);

/// The first registers of every plan. The extents of a kernel's index space follow, then the words of the parameters.
enum StreamWord : uint8_t {
  kStatusWord, ///< The device address of the stream's StreamStatus.
  kRecordWord, ///< The device address of the stream's ErrorRecord.
  kLogWord,    ///< The device address of the stream's PrintLog; 0 is allowed if no kernel of the entry prints.
  kTagWord,    ///< Names the loaded module: not 0, and with its low 32 bits clear. A site's id is this plus its index.
  kStreamWordCount,
};

/// Lives in device memory, where atomics are fast. The runtime zeroes it at first, and after it has read what kernels
/// left.
struct StreamStatus {
  uint32_t failed;   ///< The thread that changes this from 0 to 1 writes the ErrorRecord.
  uint32_t reserved; ///< Zero.
  uint64_t logWords; ///< The words of the PrintLog that threads have asked for, whether they fitted or not.
};

inline constexpr unsigned kMaxErrorValues = 3;

/// Lives in memory that the host reads without a copy.
struct ErrorRecord {
  uint64_t site;                    ///< The id of the site that failed, or 0.
  uint64_t values[kMaxErrorValues]; ///< The words that its message quotes.
};

inline constexpr size_t kLogCapacity = size_t{1} << 21;

/// Lives in memory that the host reads without a copy, zeroed at first.
struct PrintLog {
  uint64_t overflowed;          ///< 1 if a line did not fit.
  uint64_t words[kLogCapacity]; ///< Lines, each a site's id and then its values. An id of 0 ends them.
};

static_assert(sizeof(StreamStatus) == 16 && sizeof(ErrorRecord) == 32 && offsetof(PrintLog, words) == 8);

} // namespace kern
