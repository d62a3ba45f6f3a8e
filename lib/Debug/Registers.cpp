// A linear scan, so that a thread's state stays small however long its kernel is.
#include "Translator.h"

#include <queue>

namespace kern::debug {

static std::array<Register *, 5> registersOf(Instruction &instruction) {
  return {&instruction.result, &instruction.x, &instruction.y, &instruction.z, &instruction.w};
}

/// For each temporary, the last instruction that needs it. One that a loop takes from outside lasts to the loop's end.
static std::vector<size_t> findLastUses(std::vector<Instruction> &code, size_t count) {
  struct Loop {
    size_t start;
    size_t end;
  };
  // Outer loops come first, and are taken from the back.
  std::vector<Loop> ahead;
  for (auto [position, instruction] : llvm::enumerate(code))
    if (instruction.opcode == Opcode::Repeat || instruction.opcode == Opcode::Retry)
      ahead.push_back({instruction.number, position});
  llvm::sort(ahead, [](Loop a, Loop b) { return std::pair(b.start, a.end) < std::pair(a.start, b.end); });

  std::vector<size_t> first(count, SIZE_MAX);
  std::vector<size_t> last(count);
  std::vector<Loop> open;
  for (auto [position, instruction] : llvm::enumerate(code)) {
    for (; !ahead.empty() && ahead.back().start == position; ahead.pop_back())
      open.push_back(ahead.back());
    for (Register *named : registersOf(instruction)) {
      if (*named < kTemporary)
        continue;
      size_t number = *named - kTemporary;
      first[number] = std::min(first[number], position);
      auto outermost = std::ranges::upper_bound(open, first[number], {}, &Loop::start);
      last[number] = std::max(last[number], outermost == open.end() ? position : outermost->end);
    }
    if (!open.empty() && open.back().end == position)
      open.pop_back();
  }
  return last;
}

void allocateRegisters(Kernel &kernel, size_t count) {
  std::vector<size_t> last = findLastUses(kernel.code, count);
  std::vector<Register> placed(count, kZero);
  using Lease = std::pair<size_t, Register>;
  std::priority_queue<Lease, std::vector<Lease>, std::greater<>> leases;
  auto size = static_cast<Register>(kernel.registers.size());
  for (auto [position, instruction] : llvm::enumerate(kernel.code)) {
    for (Register *named : registersOf(instruction)) {
      if (*named < kTemporary)
        continue;
      size_t number = *named - kTemporary;
      if (placed[number] == kZero) {
        bool reuses = !leases.empty() && leases.top().first < position;
        placed[number] = reuses ? leases.top().second : size++;
        if (reuses)
          leases.pop();
        leases.emplace(last[number], placed[number]);
      }
      *named = placed[number];
    }
  }
  kernel.registers.resize(size);
}

} // namespace kern::debug
