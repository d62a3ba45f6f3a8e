// What the compiler may assume about a device.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kern {

struct TargetDescription {
  /// "cpu", "cuda", "opencl", "vulkan", "debug" or "portable".
  std::string kind;
  /// The name that `findTarget` knows it by: "x86-64-v3", "sm_90", "vulkan-f64+warp=8".
  std::string architecture;
  /// The file of the library whose `table` says which algorithms suit it, and in what shapes.
  std::string tuning = "portable_tuning";
  /// Orders the architectures of one kind; code for a lower level runs on a higher one. 3 for x86-64-v3, 90 for sm_90.
  unsigned level = 0;
  /// The bytes in a SIMD register, or in the widest access of one GPU thread.
  unsigned vectorBytes = 4;
  /// The alignment in bytes that such an access needs.
  unsigned vectorAlignment = 1;
  /// The threads that run together in a kernel with explicit groups; a power of two, 64 at most.
  unsigned warpSize = 1;
  /// Warps may be narrowed down to this, so that each stays within one row of its group.
  unsigned minWarpSize = 1;
  /// A group that is not a whole number of warps has warps of one thread.
  bool needsFullWarps = false;
  unsigned maxGroupSize = 1;
  /// The most that the shared arrays of one group may take.
  uint64_t sharedBytes = 0;
  /// The most that the local arrays of one thread may take.
  uint64_t localBytes = 0;
  /// Such as "f64" and "fma".
  std::vector<std::string> features;

  [[nodiscard]] bool supports(std::string_view feature) const;
  /// Whether code for this target means the same on `device`. The driver then checks for the types that it uses.
  [[nodiscard]] bool runsOn(const TargetDescription &device) const;
};

/// The threads of one group of a kernel with explicit groups, on one target.
struct GroupLayout {
  /// Slowest axis first.
  std::vector<int64_t> shape;
  int64_t threads = 1;
  int64_t warpSize = 1;
  int64_t warps = 1;

  GroupLayout(std::span<const int64_t> shape, const TargetDescription &target);

  [[nodiscard]] bool hasPartialWarp() const { return threads % warpSize != 0; }
  /// Whether the threads of a warp differ along the last axis alone.
  [[nodiscard]] bool keepsWarpsInRows() const { return shape.back() == threads || shape.back() % warpSize == 0; }
};

/// The target called `name`, if there is one. "host" gives the architecture of this machine's CPU.
std::optional<TargetDescription> findTarget(std::string_view name);

/// What OpenCL and Vulkan devices differ in.
struct DeviceTraits {
  /// Each of "f64", "i8", "i16", "i64_atomics", "subnormals", "float_controls", "fma", "exact_division",
  /// "forward_progress" and, for OpenCL, "spirv" that it has.
  std::vector<std::string> features;
  unsigned warpSize = 1;
  unsigned maxGroupSize = 1;
  /// All that the device gives a group, of which kern keeps a few bytes.
  uint64_t sharedBytes = 0;
};

/// The target for a device of the kind "opencl" or "vulkan".
TargetDescription describeDevice(std::string_view kind, const DeviceTraits &traits);

/// The names that `findTarget` accepts, as a phrase for messages.
std::string_view knownTargets();

} // namespace kern
