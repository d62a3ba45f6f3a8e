#include "kern/ABI/Target.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace kern {
namespace {

unsigned hostLevel() {
  if (__builtin_cpu_supports("x86-64-v4"))
    return 4;
  return __builtin_cpu_supports("x86-64-v3") ? 3 : 2;
}

TargetDescription describeCpu(unsigned level) {
  TargetDescription target{.kind = "cpu",
                           .architecture = "x86-64-v" + std::to_string(level),
                           .level = level,
                           .vectorBytes = 4U << level,
                           .warpSize = 2U << level,
                           .minWarpSize = 8,
                           .maxGroupSize = 1024,
                           .sharedBytes = 256 << 10,
                           .localBytes = 64 << 10,
                           .features = {"f64", "i64_atomics", "subnormals", "float_controls", "forward_progress",
                                        "float_atomic_add", "float_atomic_min_max"}};
  if (level >= 3)
    target.features.emplace_back("fma");
  return target;
}

/// What a kernel may opt in to. Every architecture has 48 KiB.
uint64_t cudaSharedKiB(unsigned level) {
  static constexpr std::array<std::pair<unsigned, unsigned>, 13> kLimits = {{{70, 96},
                                                                             {72, 96},
                                                                             {75, 64},
                                                                             {80, 163},
                                                                             {86, 99},
                                                                             {87, 163},
                                                                             {89, 99},
                                                                             {90, 227},
                                                                             {100, 227},
                                                                             {103, 227},
                                                                             {110, 227},
                                                                             {120, 99},
                                                                             {121, 99}}};
  const auto *found = std::ranges::find(kLimits, level, &std::pair<unsigned, unsigned>::first);
  return found == kLimits.end() ? 48 : found->second;
}

TargetDescription describeCuda(unsigned level) {
  // The driver reserves local memory for every thread that the card can hold, so 32 KiB already takes 8 GiB on an H100.
  TargetDescription target{.kind = "cuda",
                           .architecture = "sm_" + std::to_string(level),
                           .level = level,
                           .vectorBytes = 16,
                           .vectorAlignment = 16,
                           .warpSize = 32,
                           .minWarpSize = 32,
                           .maxGroupSize = 1024,
                           .sharedBytes = cudaSharedKiB(level) << 10,
                           .localBytes = 32 << 10,
                           .features = {"f64", "i64_atomics", "subnormals", "float_controls", "forward_progress", "fma",
                                        "inline_ptx", "prefetch"}};
  // The oldest architecture with each instruction.
  for (auto [since, feature] : {std::pair(60U, "float_atomic_add"), std::pair(70U, "warp_match"),
                                std::pair(80U, "warp_reduce"), std::pair(80U, "async_copy")})
    if (level >= since)
      target.features.emplace_back(feature);
  return target;
}

/// `imitated` is empty, or names the target whose limits and features it takes on.
std::optional<TargetDescription> describeDebug(std::string_view imitated) {
  std::optional<TargetDescription> target = imitated.empty() ? describeCpu(4) : findTarget(imitated);
  if (!target || target->kind == "debug")
    return std::nullopt;
  target->kind = "debug";
  target->architecture = imitated.empty() ? "debug" : "debug:" + target->architecture;
  std::erase(target->features, "inline_ptx");
  // By itself it runs whatever fits a CPU, in the warps of a GPU.
  if (imitated.empty())
    target->minWarpSize = target->warpSize = 32;
  return target;
}

/// The number after `prefix`, or 0 if `name` has another form.
unsigned numberAfter(std::string_view prefix, std::string_view name) {
  if (!name.starts_with(prefix))
    return 0;
  unsigned number = 0;
  const char *end = name.data() + name.size();
  return std::from_chars(name.data() + prefix.size(), end, number).ptr == end ? number : 0;
}

} // namespace

bool TargetDescription::supports(std::string_view feature) const {
  return std::ranges::find(features, feature) != features.end();
}

GroupLayout::GroupLayout(std::span<const int64_t> shape, const TargetDescription &target)
    : shape(shape.begin(), shape.end()), warpSize(target.warpSize) {
  for (int64_t size : shape)
    threads *= size;
  int64_t withinRows = shape.back() & -shape.back();
  if (!keepsWarpsInRows() && withinRows >= target.minWarpSize)
    warpSize = withinRows;
  while (warpSize > target.minWarpSize && warpSize / 2 >= threads)
    warpSize /= 2;
  warps = (threads + warpSize - 1) / warpSize;
}

std::optional<TargetDescription> findTarget(std::string_view name) {
  if (constexpr std::string_view kPrefix = "debug:"; name.starts_with(kPrefix) && name != kPrefix)
    return describeDebug(name.substr(kPrefix.size()));
  if (name == "debug")
    return describeDebug("");
  if (name == "host")
    return describeCpu(hostLevel());
  if (unsigned level = numberAfter("x86-64-v", name); level >= 2 && level <= 4)
    return describeCpu(level);
  if (unsigned level = numberAfter("sm_", name); level >= 50 && level < 1000)
    return describeCuda(level);
  if (name == "vulkan" || name == "portable")
    return TargetDescription{.kind = std::string(name),
                             .architecture = std::string(name),
                             .maxGroupSize = 128,
                             .sharedBytes = 16 << 10,
                             .localBytes = 16 << 10,
                             .features = {"f64"}};
  return std::nullopt;
}

std::string_view knownTargets() {
  return "host, x86-64-v2, x86-64-v3, x86-64-v4, sm_50 and later, vulkan, debug, and debug: before any of the others";
}

} // namespace kern
