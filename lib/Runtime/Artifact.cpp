// Reads an artifact's tables, and checks every index and count in them.
#include "kern/Runtime/Artifact.h"

#include "kern/Runtime/Error.h"
#include "kern/Runtime/Numbers.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace kern::runtime {
namespace {

using format::Opcode;
using format::Scalar;

static_assert(static_cast<int>(Scalar::I8) == KERN_I8 && static_cast<int>(Scalar::U8) == KERN_U8 &&
                  static_cast<int>(Scalar::F16) == KERN_F16 && static_cast<int>(Scalar::Record) == KERN_RECORD,
              "kern_scalar and format::Scalar are cast to each other");

// Far above what the compiler writes. They bound the memory that a launch takes.
constexpr size_t kMaxRegisters = 1 << 20;
constexpr uint64_t kMaxFrameBytes = uint64_t{1} << 40;

template <typename... Parts>
void require(bool condition, const Parts &...reason) {
  if (!condition)
    fail(KERN_ERROR_ARTIFACT, "the artifact is damaged: ", reason...);
}

/// Reads one value for each axis, all `any` if the artifact lists none.
std::array<int64_t, kMaxViewRank> readAxes(const flatbuffers::Vector<int64_t> *list, int64_t any) {
  std::array<int64_t, kMaxViewRank> values{};
  values.fill(any);
  if (list)
    std::memcpy(values.data(), list->Data(), list->size() * sizeof(int64_t));
  return values;
}

Parameter readParameter(const format::Parameter &table) {
  Parameter parameter{{.name = table.name()->c_str(), .type = table.spelling()->c_str(), .is_view = table.is_view()}};
  auto check = [&](bool condition, const char *what) {
    require(condition, "parameter '", parameter.name, "' has a bad ", what);
  };
  check(table.scalar() < Scalar::Record || (table.scalar() == Scalar::Record && table.is_view()), "type");
  parameter.scalar = static_cast<kern_scalar>(table.scalar());
  if (!parameter.is_view)
    return parameter;

  parameter.written = table.written();
  parameter.contiguous = table.contiguous();
  parameter.element_size = table.element_size();
  check(parameter.scalar == KERN_RECORD ? parameter.element_size <= INT64_MAX
                                        : parameter.element_size == scalarSize(parameter.scalar),
        "element size");
  parameter.alignment = table.alignment();
  check(std::has_single_bit(parameter.alignment), "alignment");
  parameter.rank = flatbuffers::VectorLength(table.extents());
  size_t strideCount = flatbuffers::VectorLength(table.strides());
  check(parameter.rank <= kMaxViewRank && (strideCount == 0 || strideCount == parameter.rank), "rank");
  parameter.extents = readAxes(table.extents(), kAnyExtent);
  parameter.strides = readAxes(table.strides(), kAnyStride);
  check(std::ranges::min(parameter.extents) >= kAnyExtent, "extent");
  return parameter;
}

Kernel readKernel(const format::Kernel &table, uint32_t index, bool hasGroups) {
  Kernel kernel{.symbol = table.symbol()->c_str(),
                .index = index,
                .rank = table.rank(),
                .wordCount = table.word_count(),
                .groupSize = table.group_size(),
                .width = table.width(),
                .cost = table.cost(),
                .prints = table.prints(),
                .deferred = table.deferred(),
                .hasGroups = table.has_groups(),
                .frameBytes = table.frame_bytes(),
                .warpSize = table.warp_size()};
  if (table.roots())
    kernel.roots = {table.roots()->data(), table.roots()->size()};
  require(std::ranges::adjacent_find(kernel.roots, std::greater_equal()) == kernel.roots.end() &&
              (kernel.roots.empty() || kernel.roots.back() < kernel.wordCount),
          "kernel '", kernel.symbol, "' has a bad list of addresses");
  require(kernel.frameBytes <= kMaxFrameBytes, "kernel '", kernel.symbol, "' has a bad frame");
  require(kernel.rank >= 1 && kernel.rank <= kMaxIndexRank, "kernel '", kernel.symbol, "' has a bad rank");
  require(kernel.deferred || (kernel.width >= 1 && (kernel.groupSize >= 1 || !hasGroups)), "kernel '", kernel.symbol,
          "' has a width or group size of 0");
  return kernel;
}

void checkRegisters(const Entry &entry, std::span<const uint32_t> registers) {
  for (uint32_t index : registers)
    require(index < entry.registerCount, "the plan of '", entry.name, "' uses register ", index, " of ",
            entry.registerCount);
}

Launch readLaunch(const format::Launch &table, const Entry &entry, std::span<const Kernel> kernels) {
  require(table.kernel() < kernels.size(), "'", entry.name, "' launches a kernel that does not exist");
  Launch launch{.kernel = &kernels[table.kernel()],
                .extents = {table.extents()->data(), table.extents()->size()},
                .words = {table.words()->data(), table.words()->size()},
                .sharedBytes = table.shared_bytes()};
  require(launch.extents.size() == launch.kernel->rank && launch.words.size() == launch.kernel->wordCount, "'",
          entry.name, "' gives '", launch.kernel->symbol, "' the wrong number of extents or words");
  checkRegisters(entry, launch.extents);
  checkRegisters(entry, launch.words);
  checkRegisters(entry, {&launch.sharedBytes, 1});
  return launch;
}

void checkRequirement(const Entry &entry, const format::Step &step, const format::Module &module) {
  require(step.b() < module.sites()->size(), "the plan of '", entry.name, "' has a message that does not exist");
  require(size_t{step.c()} + module.sites()->Get(step.b())->values()->size() <= entry.registerCount, "the plan of '",
          entry.name, "' quotes a register that does not exist");
}

/// Whether a walk can queue something and then stop, or takes scratch.
bool needsRehearsal(std::span<const format::Step> steps) {
  // A kernel's own plan ends by choosing between the launches of its two variants.
  auto isChoice = [](const format::Step &step) {
    return step.opcode() == Opcode::If && step.b() == 1 && step.c() == 1;
  };
  bool choosesLast = steps.size() >= 3 && isChoice(steps.last(3).front());
  return std::ranges::any_of(steps.first(steps.size() - std::min<size_t>(choosesLast ? 2 : 1, steps.size())),
                             [](const format::Step &step) {
                               return step.opcode() == Opcode::Launch || step.opcode() == Opcode::For;
                             }) ||
         std::ranges::count(steps, Opcode::Scratch, &format::Step::opcode) != 0;
}

void checkSteps(const Entry &entry, const format::Module &module, std::span<const format::Step> steps, unsigned depth) {
  require(depth <= kMaxPlanDepth, "the plan of '", entry.name, "' is nested too deeply");
  auto checkBody = [&](size_t length) {
    require(length <= steps.size(), "a branch or loop in the plan of '", entry.name, "' runs past its end");
    checkSteps(entry, module, steps.first(length), depth + 1);
    steps = steps.subspan(length);
  };
  while (!steps.empty()) {
    const format::Step &step = steps.front();
    steps = steps.subspan(1);
    const std::array<uint32_t, 4> fields = {step.result(), step.a(), step.b(), step.c()};
    auto checkFields = [&](size_t first, size_t count) { checkRegisters(entry, {&fields[first], count}); };
    require(step.opcode() <= Opcode::MAX, "the plan of '", entry.name, "' has an unknown step");
    switch (step.opcode()) {
    case Opcode::Constant:
    case Opcode::Units:
      checkFields(0, 1);
      break;
    case Opcode::Release:
      checkFields(1, 1);
      break;
    case Opcode::Require:
      checkFields(1, 1);
      checkRequirement(entry, step, module);
      break;
    case Opcode::Copy:
    case Opcode::Scratch:
      checkFields(0, 2);
      break;
    case Opcode::Select:
      checkFields(0, 4);
      break;
    case Opcode::If:
      checkFields(1, 1);
      checkBody(step.b());
      checkBody(step.c());
      break;
    case Opcode::For:
      checkFields(0, 2);
      checkBody(step.b());
      break;
    case Opcode::Launch:
      require(step.a() < entry.launches.size(), "the plan of '", entry.name, "' queues a launch that does not exist");
      break;
    default:
      checkFields(0, 3);
    }
  }
}

Entry readEntry(const format::Entry &table, const format::Module &module, std::span<const Kernel> kernels) {
  Entry entry{{.name = table.name()->c_str(), .rank = table.rank(), .parameter_count = table.parameters()->size()}};
  require(entry.rank <= kMaxIndexRank, "'", entry.name, "' has a bad rank");
  if (const flatbuffers::Vector<int64_t> *shape = table.group_shape()) {
    require(shape->size() == entry.rank, "'", entry.name, "' has a bad group shape");
    std::array sizes = readAxes(shape, 1);
    entry.groupShape.assign(sizes.begin(), sizes.begin() + shape->size());
  }
  size_t boundWords = kStreamWordCount + entry.rank;
  for (const format::Parameter *parameter : *table.parameters())
    boundWords += 1 + 2 * entry.parameters.emplace_back(readParameter(*parameter)).rank;
  entry.registerCount = table.register_count();
  require(entry.registerCount >= boundWords && entry.registerCount <= kMaxRegisters, "the plan of '", entry.name,
          "' has a bad number of registers");
  for (const format::Launch *launch : *table.launches()) {
    const Kernel &kernel = *entry.launches.emplace_back(readLaunch(*launch, entry, kernels)).kernel;
    entry.maxWordCount = std::max<size_t>(entry.maxWordCount, kernel.wordCount);
    entry.prints |= kernel.prints;
  }
  entry.steps = {reinterpret_cast<const format::Step *>(table.steps()->Data()), table.steps()->size()};
  checkSteps(entry, module, entry.steps, 0);
  entry.isRehearsed = needsRehearsal(entry.steps);
  return entry;
}

void checkSite(const format::Site &site) {
  require(site.pieces()->size() == site.values()->size() + 1, "a message does not match its values");
  for (auto scalar : *site.values())
    require(static_cast<Scalar>(scalar) < Scalar::Record, "a message quotes a value of an unknown type");
}

} // namespace

Artifact::Artifact(std::span<const uint8_t> bytes, bool isAlternative) : storage(bytes.size() / sizeof(uint64_t) + 1) {
  auto *copy = reinterpret_cast<uint8_t *>(storage.data());
  std::ranges::copy(bytes, copy);
  std::string error;
  module = openArtifact({copy, bytes.size()}, error);
  if (!module)
    fail(KERN_ERROR_ARTIFACT, error);

  for (const format::Kernel *kernel : *module->kernels())
    kernelList.push_back(readKernel(*kernel, kernelList.size(), std::string_view(kind()) != "cpu"));
  for (const format::Entry *entry : *module->entries())
    entryList.push_back(readEntry(*entry, *module, kernelList));
  for (Entry &entry : entryList)
    entry.group_shape = entry.groupShape.empty() ? nullptr : entry.groupShape.data();
  for (const format::Site *site : *module->sites())
    checkSite(*site);

  auto isAlike = [](const Entry &one, const Entry &other) {
    return std::string_view(one.name) == other.name && one.rank == other.rank &&
           one.parameter_count == other.parameter_count;
  };
  for (uint32_t index = 0; index < flatbuffers::VectorLength(module->alternatives()); ++index) {
    require(!isAlternative, "an alternative has alternatives");
    const flatbuffers::String &other = *module->alternatives()->Get(index);
    alternatives.push_back(std::make_unique<Artifact>(std::span(other.Data(), other.size()), /*isAlternative=*/true));
    require(std::ranges::equal(entryList, alternatives.back()->entryList, isAlike),
            "its targets have different entries");
  }
}

const Artifact *Artifact::chooseFor(const TargetDescription &device) const {
  const Artifact *best = nullptr;
  std::tuple<unsigned, bool, bool, unsigned> bestRank;
  auto consider = [&](const Artifact &artifact) {
    std::optional<TargetDescription> needs = findTarget(artifact.architecture());
    if (!needs || !needs->runsOn(device) || artifact.kind() != device.kind)
      return;
    // Code may not use all that its target allows, so one that allows more than the device is the last resort.
    bool hasFeatures = std::ranges::all_of(needs->features, [&](const auto &name) { return device.supports(name); });
    bool hasRoom = needs->maxGroupSize <= device.maxGroupSize && needs->sharedBytes <= device.sharedBytes;
    if (std::tuple rank(needs->level, hasFeatures, hasRoom, needs->warpSize); !best || rank > bestRank)
      std::tie(best, bestRank) = std::pair(&artifact, rank);
  };
  consider(*this);
  for (const auto &other : alternatives)
    consider(*other);
  return best;
}

std::string Artifact::describeTargets() const {
  std::string text = concat(kind(), " (", architecture(), ")");
  for (const auto &other : alternatives)
    text += " and " + other->describeTargets();
  return text;
}

size_t Artifact::findEntry(std::string_view name) const {
  auto found = std::ranges::find(entryList, name, &Entry::name);
  if (found != entryList.end())
    return found - entryList.begin();
  std::string names;
  for (const Entry &entry : entryList)
    names += concat(names.empty() ? "'" : ", '", entry.name, "'");
  fail(KERN_ERROR_LAUNCH, "the artifact has no kernel or program called '", name, "'; it has ",
       names.empty() ? "none" : names);
}

const format::Site *Artifact::site(uint32_t index) const {
  return index < module->sites()->size() ? module->sites()->Get(index) : nullptr;
}

} // namespace kern::runtime
