#include "kern/ABI/Target.h"

#include <algorithm>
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
                           .maxGroupSize = 1024,
                           .localBytes = 64 << 10,
                           .features = {"f64", "subnormals", "float_controls"}};
  if (level >= 3)
    target.features.emplace_back("fma");
  return target;
}

TargetDescription describeCuda(unsigned level) {
  // The driver reserves local memory for every thread that the card can hold, so 32 KiB already takes 8 GiB on an H100.
  return {.kind = "cuda",
          .architecture = "sm_" + std::to_string(level),
          .level = level,
          .vectorBytes = 16,
          .vectorAlignment = 16,
          .maxGroupSize = 1024,
          .localBytes = 32 << 10,
          .features = {"f64", "subnormals", "float_controls", "fma", "inline_ptx"}};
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
                             .localBytes = 16 << 10,
                             .features = {"f64"}};
  return std::nullopt;
}

std::string_view knownTargets() { return "host, x86-64-v2, x86-64-v3, x86-64-v4, sm_50 and later, and vulkan"; }

} // namespace kern
