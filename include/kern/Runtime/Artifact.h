// An artifact that has been checked, so that launches can follow its indices without checking them again.
#pragma once

#include "kern-c/runtime.h"
#include "kern/ABI/Artifact.h"
#include "kern/ABI/Launch.h"
#include "kern/ABI/Target.h"

#include <array>
#include <memory>
#include <span>
#include <vector>

namespace kern::runtime {

inline constexpr int64_t kAnyExtent = -1;
inline constexpr int64_t kAnyStride = INT64_MIN;

// These mirror the tables of Artifact.fbs, whose accessors are too slow for a launch. They point into the artifact.

struct Parameter : kern_parameter_info {
  uint64_t alignment = 1;
  bool contiguous = false;
  std::array<int64_t, kMaxViewRank> extents{};
  std::array<int64_t, kMaxViewRank> strides{};
};

struct Kernel {
  const char *symbol;
  uint32_t index; ///< Its place in the artifact.
  uint32_t rank;
  uint32_t wordCount;
  uint32_t groupSize;
  uint32_t width;
  uint32_t cost;
  bool prints;
  bool deferred;
  bool hasGroups;
  uint64_t frameBytes;
  std::span<const uint32_t> roots;
  uint32_t warpSize;
};

struct Launch {
  const Kernel *kernel;
  std::span<const uint32_t> extents;
  std::span<const uint32_t> words;
  uint32_t sharedBytes;
};

struct Entry : kern_entry_info {
  std::vector<Parameter> parameters;
  std::span<const format::Step> steps;
  std::vector<Launch> launches;
  std::vector<int64_t> groupShape;
  size_t registerCount = 0;
  size_t maxWordCount = 0; ///< Of any kernel that it launches.
  bool prints = false;     ///< Some kernel that it launches does.
  /// Its plan is first walked without queueing, to count its scratch, and so that it never stops half way.
  bool isRehearsed = false;
};

class Artifact {
public:
  /// Copies `bytes`.
  explicit Artifact(std::span<const uint8_t> bytes, bool isAlternative = false);
  Artifact(const Artifact &) = delete;
  Artifact &operator=(const Artifact &) = delete;

  [[nodiscard]] const char *kind() const { return module->target_kind()->c_str(); }
  [[nodiscard]] const char *architecture() const { return module->architecture()->c_str(); }
  [[nodiscard]] std::span<const uint8_t> code() const { return {module->code()->data(), module->code()->size()}; }
  [[nodiscard]] const char *note() const { return module->note() ? module->note()->c_str() : ""; }
  [[nodiscard]] uint64_t checksum() const { return format::GetArtifact(storage.data())->checksum(); }
  bool operator==(const Artifact &other) const { return storage == other.storage; }
  [[nodiscard]] std::span<const Kernel> kernels() const { return kernelList; }
  [[nodiscard]] std::span<const Entry> entries() const { return entryList; }

  /// Of this one and its alternatives, that for the highest target that runs on the device. Null if there is none.
  [[nodiscard]] const Artifact *chooseFor(const TargetDescription &device) const;
  /// All the targets, as a phrase for messages.
  [[nodiscard]] std::string describeTargets() const;

  /// The index of the entry called `name`.
  [[nodiscard]] size_t findEntry(std::string_view name) const;

  /// Null past the last.
  [[nodiscard]] const format::Site *site(uint32_t index) const;

private:
  std::vector<uint64_t> storage;
  const format::Module *module = nullptr;
  std::vector<Kernel> kernelList;
  std::vector<Entry> entryList;
  std::vector<std::unique_ptr<const Artifact>> alternatives;
};

} // namespace kern::runtime
