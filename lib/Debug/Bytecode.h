// What the interpreter runs: a kernel as instructions on a thread's 64-bit registers.
//
// A number is held as Launch.h passes it, and a signless integer is zero-extended. An aggregate is its leaves. A view
// is the number of its array, the host address of its first element, its extents, and its strides in bytes.
#pragma once

#include "kern/ABI/Launch.h"
#include "kern/Dialect/Types.h"

#include <string>
#include <vector>

namespace kern::debug {

using Register = uint32_t;
using Function = uint64_t (*)(uint64_t x, uint64_t y, uint64_t z);

/// The registers that say where a thread stands. The launch's words follow them, then the constants.
enum FixedRegister : Register {
  kZero,
  kThreadId,
  kGroupId = kThreadId + kMaxIndexRank, ///< Without explicit groups, each index is a group of one thread.
  kGroupCount = kGroupId + kMaxIndexRank,
  kWarpId = kGroupCount + kMaxIndexRank,
  kLane,
  kFirstWord,
};

/// x, y, z and w stand for the values in those registers.
enum class Opcode : uint8_t {
  // These wrap their result to its width.
  Move,
  Add,
  Sub,
  Mul,
  And,
  Or,
  Xor,
  Call, ///< function(x, y, z)

  Equal,
  Unequal,
  Less,   ///< Signed.
  Below,  ///< Unsigned.
  Select, ///< x ? y : z

  // These go to the instruction `number`.
  Jump,
  JumpIf,
  JumpUnless,
  Repeat, ///< Ends an iteration of scf.for: gives x + y, or z if that would pass it.
  /// Ends an iteration of scf.while. x says that no value that steers the loop has changed; y, which is also the
  /// result, is for the machine to note the time in; and z says that the loop has collectives.
  Retry,
  End,

  Quote,   ///< Adds x to the list that the next Print, Fail or Shared takes.
  Print,   ///< `number` is the site.
  Fail,    ///< `number` is the site.
  Require, ///< Fails unless x, with y and z in messages[number].

  Index,  ///< x + y * w, where y must be below z. `number` is the axis plus 1, or 0 if there is only one.
  Local,  ///< Zeroes the local array `number`, and gives its address.
  Shared, ///< The address of the shared array `number`, whose extents have been quoted.

  // These access `size` bytes of the array y, at the address x + `number`.
  Load,
  Store,     ///< Of z.
  CopyAsync, ///< To the address z + `number`, of the array w.
  Atomic,    ///< With the values z and w. `function` combines; there is no `number`.
  WaitCopies,
  Fence,

  // The rest concerns a team: the group, or the warp if `inWarp`.
  Agree, ///< The whole team must have the same x. `number` is an index into Kernel::choices.
  Barrier,
  Count, ///< Of x. It is also a barrier.
  Ballot,
  Match,
  Shuffle, ///< The x of lane y.
  Reduce,  ///< Of x, by `function`.
};

/// How a number sits in a register.
struct Width {
  uint8_t spareBits = 0;
  bool isSigned = false;

  [[nodiscard]] uint64_t wrap(uint64_t bits) const {
    bits <<= spareBits;
    return isSigned ? static_cast<uint64_t>(static_cast<int64_t>(bits) >> spareBits) : bits >> spareBits;
  }
};

struct Instruction {
  Opcode opcode;
  Width width;
  uint8_t size = 0;
  AtomicAction action : 4 = AtomicAction::Load;
  Order order : 2 = Order::Relaxed;
  Scope scope : 1 = Scope::Device;
  bool inWarp : 1 = false;
  Register result = kZero;
  Register x = kZero;
  Register y = kZero;
  Register z = kZero;
  Register w = kZero;
  uint32_t place = 0; ///< An index into Kernel::places, for an instruction that a report can name.
  union {
    uint64_t number = 0;
    Function function;
  };
};

struct Place {
  std::string line;  ///< "file:line:column", or empty.
  std::string calls; ///< A line of text for each call that leads there, each after a line break.
};

/// A parameter, or the memory of a kern.shared, kern.local or kern.table.
struct Array {
  Space space = Space::Constant;
  uint32_t rank = 0;
  uint64_t elementSize = 0;
  std::string name;     ///< Of a parameter.
  uint32_t word = 0;    ///< Of a parameter: where its view starts among the launch's words.
  bool written = false; ///< Of a parameter.
  uint32_t place = 0;   ///< Of a shared array.
  uint64_t offset = 0;  ///< Of a local array, in the thread's memory.
  uint64_t bytes = 0;   ///< Of a local array.
};

/// A branch or loop that has collectives.
struct Choice {
  bool isLoop = false;
  /// The place of the first collective in each region that has one.
  std::vector<uint32_t> collectives;
};

struct Kernel {
  std::string name;
  uint32_t rank = 0;
  uint32_t wordCount = 0;
  /// Empty without explicit groups.
  std::vector<int64_t> groupShape;
  uint32_t threads = 1;
  uint32_t warpSize = 1;
  uint64_t localBytes = 0;
  uint64_t sharedLimit = 0;
  bool hasForwardProgress = false;
  bool mayWait = false;         ///< It has atomics or an scf.while, so one group may wait for another.
  bool synchronizes = false;    ///< It has fences, or atomics that acquire or release.
  bool loadsAtomically = false; ///< It has atomic loads, which may miss a write.

  std::vector<Instruction> code;
  /// What a thread's registers hold at first. The constants are never overwritten.
  std::vector<uint64_t> registers;
  /// The first is the array of a view that is undefined.
  std::vector<Array> arrays;
  std::vector<std::vector<uint8_t>> tables;
  /// The first is empty.
  std::vector<Place> places;
  std::vector<Choice> choices;
  std::vector<std::string> messages;
};

} // namespace kern::debug
