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
                           .maxGroupSize = 1024,
                           .sharedBytes = 256 << 10,
                           .localBytes = 64 << 10,
                           .features = {"f64", "i64_atomics", "subnormals", "float_controls", "forward_progress"}};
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
  return {.kind = "cuda",
          .architecture = "sm_" + std::to_string(level),
          .level = level,
          .vectorBytes = 16,
          .vectorAlignment = 16,
          .warpSize = 32,
          .maxGroupSize = 1024,
          .sharedBytes = cudaSharedKiB(level) << 10,
          .localBytes = 32 << 10,
          .features = {"f64", "i64_atomics", "subnormals", "float_controls", "forward_progress", "fma", "inline_ptx"}};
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

std::optional<TargetDescription> findTarget(std::string_view name) {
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

std::string_view knownTargets() { return "host, x86-64-v2, x86-64-v3, x86-64-v4, sm_50 and later, and vulkan"; }

} // namespace kern
