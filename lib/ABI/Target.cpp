#include "kern/ABI/Target.h"

#include <algorithm>
#include <array>
#include <bit>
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
                           .tuning = "cpu_tuning",
                           .level = level,
                           .vectorBytes = 4U << level,
                           .warpSize = 2U << level,
                           .minWarpSize = 8,
                           .maxGroupSize = 1024,
                           .sharedBytes = 256 << 10,
                           .localBytes = 64 << 10,
                           .features = {"f64", "i64_atomics", "subnormals", "float_controls", "forward_progress",
                                        "float_atomic_add", "float_atomic_min_max", "i8", "i16", "exact_division",
                                        "prefetch", "prefetch_anywhere"}};
  if (level >= 3)
    target.features.emplace_back("fma");
  if (level >= 4)
    target.features.emplace_back("ldexp");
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
                           .tuning = "cuda_tuning",
                           .level = level,
                           .vectorBytes = 16,
                           .vectorAlignment = 16,
                           .warpSize = 32,
                           .minWarpSize = 32,
                           .maxGroupSize = 1024,
                           .sharedBytes = cudaSharedKiB(level) << 10,
                           .localBytes = 32 << 10,
                           .features = {"f64", "i64_atomics", "subnormals", "float_controls", "forward_progress", "fma",
                                        "inline_ptx", "prefetch", "i8", "i16", "exact_division"}};
  // The oldest architecture with each instruction.
  for (auto [since, feature] : {std::pair(60U, "float_atomic_add"), std::pair(70U, "warp_match"),
                                std::pair(80U, "warp_reduce"), std::pair(80U, "async_copy")})
    if (level >= since)
      target.features.emplace_back(feature);
  return target;
}

/// What the name of an OpenCL or Vulkan target may add or take away.
constexpr std::array<std::string_view, 10> kOptionalFeatures = {
    "f64",  "i8", "i16", "i64_atomics", "subnormals", "float_controls", "fma", "exact_division", "forward_progress",
    "spirv"};

/// For a group's votes, and for what a driver adds: NVIDIA's takes a few bytes of each kernel, and aligns the rest.
constexpr uint64_t kKeptSharedBytes = 64;
constexpr uint64_t kMostSharedBytes = 256 << 10;

/// What most devices have. Stored names are relative to it, so it never changes. A launch meets the device's own
/// limits.
TargetDescription describePlain(std::string_view kind) {
  // OpenCL's drivers for CPUs vectorize across threads, and are slower if each thread takes several elements.
  bool hasWideAccesses = kind == "vulkan";
  return {.kind = std::string(kind),
          .architecture = std::string(kind),
          .vectorBytes = hasWideAccesses ? 16U : 4U,
          .vectorAlignment = hasWideAccesses ? 16U : 1U,
          .needsFullWarps = true,
          .maxGroupSize = 1024,
          .sharedBytes = 48 << 10,
          .localBytes = 16 << 10,
          .features = {"f64", "i8", "i16", "i64_atomics", "float_controls"}};
}

std::string spell(const TargetDescription &target) {
  TargetDescription plain = describePlain(target.kind);
  std::string name = target.kind;
  for (std::string_view feature : kOptionalFeatures)
    if (target.supports(feature) != plain.supports(feature))
      name += (target.supports(feature) ? "+" : "-") + std::string(feature);
  auto limit = [&](const char *key, uint64_t own, uint64_t usual) {
    name += own == usual ? "" : key + std::to_string(own);
  };
  limit("+warp=", target.warpSize, plain.warpSize);
  limit("+group=", target.maxGroupSize, plain.maxGroupSize);
  limit("+shared=", target.sharedBytes, plain.sharedBytes);
  return name;
}

/// `imitated` is empty, or names the target whose limits and features it takes on.
std::optional<TargetDescription> describeDebug(std::string_view imitated) {
  std::optional<TargetDescription> target = imitated.empty() ? describeCpu(4) : findTarget(imitated);
  if (!target || target->kind == "debug")
    return std::nullopt;
  target->kind = "debug";
  target->architecture = imitated.empty() ? "debug" : "debug:" + target->architecture;
  std::erase(target->features, "inline_ptx");
  std::erase(target->features, "ldexp");
  // By itself it runs whatever fits a CPU, in the warps of a GPU.
  if (imitated.empty()) {
    target->minWarpSize = target->warpSize = 32;
    target->tuning = "debug_tuning";
  }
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

/// Applies one part of a name, such as "-f64" or "+warp=8".
bool applyChange(TargetDescription &target, std::string_view change) {
  std::string_view feature = change.substr(1);
  if (std::ranges::count(kOptionalFeatures, feature) != 0 && (feature != "spirv" || target.kind == "opencl")) {
    std::erase(target.features, feature);
    if (change.front() == '+')
      target.features.emplace_back(feature);
  } else if (unsigned lanes = numberAfter("+warp=", change); std::has_single_bit(lanes) && lanes <= 64) {
    target.minWarpSize = target.warpSize = lanes;
    return lanes == 1 || target.kind == "vulkan";
  } else if (unsigned threads = numberAfter("+group=", change); threads > 0 && threads <= 1024) {
    target.maxGroupSize = threads;
  } else if (unsigned bytes = numberAfter("+shared=", change); bytes > 0 && bytes <= kMostSharedBytes) {
    target.sharedBytes = bytes;
  } else {
    return false;
  }
  return true;
}

std::optional<TargetDescription> describeChanged(std::string_view name) {
  auto takePart = [&] {
    std::string_view part = name.substr(0, name.find_first_of("+-", 1));
    name.remove_prefix(part.size());
    return part;
  };
  TargetDescription target = describePlain(takePart());
  if (target.kind != "opencl" && target.kind != "vulkan")
    return std::nullopt;
  while (!name.empty())
    if (!applyChange(target, takePart()))
      return std::nullopt;
  target.architecture = spell(target);
  return target;
}

} // namespace

bool TargetDescription::runsOn(const TargetDescription &device) const {
  // The targets that the debug device takes on have no order.
  if (kind != device.kind || kind == "debug")
    return architecture == device.architecture;
  if (kind != "opencl" && kind != "vulkan")
    return level <= device.level;
  auto isMet = [&](std::string_view feature) {
    return device.supports(feature) || feature == "f64" || feature == "i8" || feature == "i16" ||
           feature == "i64_atomics";
  };
  return std::ranges::all_of(features, isMet) && (warpSize == 1 || warpSize == device.warpSize);
}

bool TargetDescription::supports(std::string_view feature) const {
  return std::ranges::find(features, feature) != features.end();
}

GroupLayout::GroupLayout(std::span<const int64_t> shape, const TargetDescription &target)
    : shape(shape.begin(), shape.end()), warpSize(target.warpSize) {
  for (int64_t size : shape)
    threads *= size;
  if (threads == 1 || (target.needsFullWarps && hasPartialWarp()))
    warpSize = 1;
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
  if (name == "portable")
    return TargetDescription{.kind = std::string(name),
                             .architecture = std::string(name),
                             .maxGroupSize = 128,
                             .sharedBytes = 16 << 10,
                             .localBytes = 16 << 10,
                             .features = {"f64", "i8", "i16", "exact_division"}};
  return describeChanged(name);
}

TargetDescription describeDevice(std::string_view kind, const DeviceTraits &traits) {
  TargetDescription target = describePlain(kind);
  target.features = traits.features;
  target.minWarpSize = target.warpSize = traits.warpSize;
  target.maxGroupSize = std::min(traits.maxGroupSize, target.maxGroupSize);
  uint64_t shared = std::clamp(traits.sharedBytes, kKeptSharedBytes, kMostSharedBytes);
  target.sharedBytes = (shared - kKeptSharedBytes) & ~uint64_t{15};
  target.architecture = spell(target);
  return target;
}

std::string_view knownTargets() {
  return "host, x86-64-v2, x86-64-v3, x86-64-v4, sm_50 and later, opencl and vulkan with changes such as -f64 or "
         "+group=256, debug, and debug: before any of the others";
}

} // namespace kern
