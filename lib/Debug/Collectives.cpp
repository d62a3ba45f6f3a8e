// Barriers, votes and shuffles. A team's threads must make the same choices around them, so those that meet are always
// at the same instruction, in the same iteration.
#include "Machine.h"

namespace kern::debug {

static Team &teamOf(Thread &thread, const Instruction &instruction) {
  return instruction.inWarp ? *thread.warp : *thread.group;
}

static llvm::MutableArrayRef<Thread> membersOf(const Team &team, Group &group) {
  return {&group.threads[team.first], team.size};
}

bool Machine::agree(Thread &thread, const Instruction &instruction) {
  Team &team = teamOf(thread, instruction);
  bool choice = thread.registers[instruction.x] != 0;
  size_t &made = thread.choicesMade[instruction.inWarp];
  if (made == team.choices.size())
    team.choices.push_back(choice);
  if (team.choices[made] == choice) {
    ++made;
    return true;
  }
  auto isAhead = [&](const Thread &other) { return other.choicesMade[instruction.inWarp] > made; };
  return reportDisagreement(thread, *find_if(membersOf(team, *thread.group), isAhead), instruction);
}

/// Gives every member its result. That register is none of the operands.
static void exchange(llvm::MutableArrayRef<Thread> members, const Instruction &instruction) {
  auto valueOf = [&](size_t lane) { return members[lane].registers[instruction.x]; };
  auto lanesWith = [&](uint64_t value) {
    uint64_t lanes = 0;
    for (size_t lane = 0; lane < members.size(); ++lane)
      lanes |= static_cast<uint64_t>(valueOf(lane) == value) << lane;
    return lanes;
  };

  uint64_t result = instruction.opcode == Opcode::Ballot ? lanesWith(1) : valueOf(0);
  for (size_t lane = 1; lane < members.size(); ++lane) {
    if (instruction.opcode == Opcode::Count)
      result += valueOf(lane);
    else if (instruction.opcode == Opcode::Reduce)
      result = instruction.width.wrap(instruction.function(result, valueOf(lane), 0));
  }
  for (auto [lane, member] : llvm::enumerate(members)) {
    if (uint64_t source = member.registers[instruction.y]; instruction.opcode == Opcode::Shuffle)
      result = valueOf(source < members.size() ? source : lane);
    else if (instruction.opcode == Opcode::Match)
      result = lanesWith(valueOf(lane));
    member.registers[instruction.result] = result;
  }
}

void Machine::arrive(Thread &thread, const Instruction &instruction) {
  Team &team = teamOf(thread, instruction);
  if (++team.waiting < team.size)
    return;
  Group &group = *thread.group;
  llvm::MutableArrayRef<Thread> members = membersOf(team, group);
  if (instruction.opcode != Opcode::Barrier)
    exchange(members, instruction);
  if (instruction.opcode == Opcode::Barrier || instruction.opcode == Opcode::Count) {
    team.barrierTime = group.tick();
    Clock known;
    for (Thread &member : members)
      known.join(member.known);
    for (Thread &member : members)
      member.known = known;
  }
  team.waiting = 0;
  team.choices.clear();
  for (Thread &member : members) {
    member.choicesMade[instruction.inWarp] = 0;
    group.ready.push_back(&member);
  }
}

} // namespace kern::debug
