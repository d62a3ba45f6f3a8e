// The text of each fault. It starts as the runtime's text for a failed assert does; other places follow as notes.
#include "Machine.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using llvm::formatv;

namespace kern::debug {

using Numbers = llvm::SmallVector<int64_t>;

static constexpr uint32_t kNowhere = 0;

static Numbers positionOf(uint64_t number, llvm::ArrayRef<int64_t> shape) {
  Numbers position(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; number /= shape[axis])
    position[axis] = static_cast<int64_t>(number % shape[axis]);
  return position;
}

static std::string spell(const Numbers &position) {
  return formatv(position.size() == 1 ? "{0}" : "({0})", llvm::make_range(position.begin(), position.end()));
}

std::string Machine::describeThread(uint64_t key) const {
  key -= kFenceKey + 1;
  std::string group = spell(positionOf(groupAt(key / keysPerGroup), {launch.extents, launch.rank}));
  if (kernel.groupShape.empty())
    return "the thread of index " + group;
  return formatv("thread {0} of group {1}", spell(positionOf(key % keysPerGroup, kernel.groupShape)), group);
}

/// The indices of the element that holds the byte `offset`, which is left as the byte's place in the element. Axes are
/// taken from the widest stride down, which is exact unless they interleave.
static Numbers findElement(int64_t &offset, llvm::ArrayRef<uint64_t> extents, llvm::ArrayRef<uint64_t> words) {
  Numbers strides(words);
  Numbers indices(extents.size());
  for (auto [extent, stride] : zip_equal(extents, strides))
    offset -= std::min<int64_t>(stride, 0) * (static_cast<int64_t>(extent) - 1);
  auto axes = llvm::to_vector(llvm::seq(extents.size()));
  llvm::sort(axes, [&](size_t a, size_t b) { return std::abs(strides[a]) > std::abs(strides[b]); });
  for (size_t axis : axes) {
    int64_t last = static_cast<int64_t>(extents[axis]) - 1;
    int64_t steps = strides[axis] == 0 ? 0 : std::min(offset / std::abs(strides[axis]), last);
    offset -= steps * std::abs(strides[axis]);
    indices[axis] = strides[axis] < 0 ? last - steps : steps;
  }
  return indices;
}

std::string Machine::describeElement(const Thread &thread, const Bytes &bytes) const {
  const Array &array = kernel.arrays[bytes.array];
  auto offset = static_cast<int64_t>(bytes.address);
  Numbers indices;
  if (array.space == Space::Global) {
    const uint64_t *view = launch.words + array.word;
    offset -= static_cast<int64_t>(view[0]);
    indices = findElement(offset, {view + 1, array.rank}, {view + 1 + array.rank, array.rank});
  } else {
    const SharedArray &shared = thread.group->shared[bytes.array];
    uint64_t position = bytes.address - shared.address();
    offset = static_cast<int64_t>(position % array.elementSize);
    indices = positionOf(position / array.elementSize, Numbers(shared.extents.begin(), shared.extents.end()));
  }
  std::string part = offset == 0 ? "" : formatv("byte {0} of ", offset).str();
  std::string subscript =
      indices.empty() ? "[()]" : formatv("[{0}]", llvm::make_range(indices.begin(), indices.end())).str();
  if (array.space == Space::Global)
    return part + array.name + subscript;
  const std::string &line = kernel.places[array.place].line;
  return part + "element " + subscript + " of " + (line.empty() ? "a shared array" : "the shared array from " + line);
}

static std::string withPlace(const Place &place, const std::string &text) {
  return place.line + (place.line.empty() ? "" : ": ") + text + place.calls;
}

std::string Machine::note(uint32_t place, const std::string &text) const {
  return "\n" + withPlace(kernel.places[place], "note: " + text);
}

bool Machine::report(uint32_t place, const std::string &text) {
  fault = withPlace(kernel.places[place], "in kernel '" + kernel.name + "': " + text);
  return false;
}

/// For what only this device finds.
bool Machine::reportFinding(uint32_t place, const std::string &text, const std::string &notes) {
  report(place, text);
  fault += notes + note(kNowhere, "the schedule was that of KERN_DEBUG_SEED=" + std::to_string(launch.seed));
  return false;
}

bool Machine::reportIndex(const Instruction &index, const uint64_t *registers) {
  std::string axis = index.number == 0 ? "" : formatv("axis {0} of ", index.number - 1).str();
  return report(index.place, formatv("index {0} is out of bounds for {1}length {2}",
                                     static_cast<int64_t>(registers[index.y]), axis, registers[index.z]));
}

bool Machine::reportRequirement(const Instruction &require, const uint64_t *registers) {
  std::string text = kernel.messages[require.number];
  for (Register value : {require.y, require.z})
    if (size_t gap = text.find("{}"); gap != std::string::npos)
      text.replace(gap, 2, std::to_string(static_cast<int64_t>(registers[value])));
  return report(require.place, text);
}

static const char *verbOf(AccessKind kind) {
  switch (kind) {
  case AccessKind::Read:
    return "reads it";
  case AccessKind::AtomicRead:
    return "reads it atomically";
  case AccessKind::AtomicWrite:
    return "writes it atomically";
  case AccessKind::GroupRead:
    return "reads it with an atomic of scope \"group\"";
  case AccessKind::GroupWrite:
    return "writes it with an atomic of scope \"group\"";
  case AccessKind::Copy:
    return "starts a copy to it";
  default:
    return "writes it";
  }
}

bool Machine::reportRace(const Thread &thread, const Bytes &bytes, const Access &access, const Access &earlier) {
  const char *lack = "no barrier or atomic orders the two";
  if (earlier.kind == AccessKind::Copy)
    lack = "has not reached kern.wait_copies since";
  else if (distance(access.thread, earlier.thread) == 2)
    lack = "no release and acquire of scope \"device\" order the two";
  return reportFinding(access.place,
                       formatv("data race on {0}: {1} {2}", describeElement(thread, bytes),
                               describeThread(access.thread), verbOf(access.kind)),
                       note(earlier.place, formatv("{0} {1} here, and {2}", describeThread(earlier.thread),
                                                   verbOf(earlier.kind), lack)));
}

bool Machine::reportUninitialized(const Thread &thread, const Bytes &bytes, uint32_t place) {
  return reportFinding(place, formatv("uninitialized shared memory: {0} reads {1}, which no thread of its group has "
                                      "written yet",
                                      describeThread(thread.key), describeElement(thread, bytes)));
}

bool Machine::reportChangedSource(const Thread &thread, const PendingCopy &copy) {
  return reportFinding(copy.place, formatv("data race on {0}: it was written after {1} started this copy of it, and "
                                           "before that thread's kern.wait_copies",
                                           describeElement(thread, copy.source), describeThread(thread.key)));
}

bool Machine::reportDisagreement(const Thread &thread, const Thread &other, const Instruction &agree) {
  const Choice &choice = kernel.choices[agree.number];
  bool holds = thread.registers[agree.x] != 0;
  std::string yes = describeThread((holds ? thread : other).key);
  std::string no = describeThread((holds ? other : thread).key);
  std::string notes = note(agree.place, formatv(choice.isLoop ? "{0} stays in this loop, but {1} leaves it"
                                                              : "{0} and {1} go different ways here",
                                                yes, no));
  if (!choice.isLoop && choice.collectives.size() > 1)
    notes += note(choice.collectives[1], no + " goes on to this one instead");
  return reportFinding(
      choice.collectives[0],
      formatv("only some threads of a {0} reach this barrier or collective", agree.inWarp ? "warp" : "group"), notes);
}

bool Machine::reportDeadlock(const Thread &thread) {
  std::string notes;
  llvm::DenseSet<uint32_t> shown = {thread.idlePlace};
  for (const Group &group : groups)
    for (const Thread *other : group.ready)
      if (shown.insert(other->idlePlace).second)
        notes += note(other->idlePlace, describeThread(other->key) + " waits in this loop");
  if (startedGroups < groupCount)
    notes += note(kNowhere,
                  formatv("{0} of the {1} {2} have not started, and a device need not start them until others end",
                          groupCount - startedGroups, groupCount, kernel.groupShape.empty() ? "threads" : "groups"));
  return reportFinding(
      thread.idlePlace,
      formatv("deadlock: {0} never leaves this loop, since no running thread can change what it waits for",
              describeThread(thread.key)),
      notes);
}

} // namespace kern::debug
