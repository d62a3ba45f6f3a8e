// Where the threads of a group keep what they need after a barrier. It lies just below the group's shared memory.
#pragma once

#include "kern/ABI/Target.h"
#include "kern/Dialect/Ops.h"

namespace kern {

class Frame {
public:
  using Value = mlir::Value;

  /// The place of one value. It holds a copy for each thread, for each warp if the lanes differ by a known stride, or
  /// one for the group.
  struct Slot {
    int64_t offset = 0;
    mlir::Type type;
    std::optional<int64_t> stride;
    bool isCommon = false;
    bool operator==(const Slot &) const = default;
  };

  /// Emits with `builder`, wherever that stands at the time. `lane` is an i64.
  Frame(mlir::OpBuilder &builder, Value root, Value lane, const GroupLayout &layout)
      : builder(builder), root(root), lane(lane), layout(layout) {}

  [[nodiscard]] int64_t size() const { return taken; }
  Slot allocate(mlir::Type type, std::optional<int64_t> stride, bool isCommon = false);
  /// `warp` is an i64, and may be null for a common slot.
  Value load(const Slot &slot, Value warp);
  void store(Value value, const Slot &slot, Value warp);

  /// Room for a local array of each thread. Gives its offset.
  int64_t allocateArray(uint64_t bytes);
  /// Points a load or store of a local array at the copy that starts at `start`. If every access of the array has the
  /// size `unit`, the lanes' elements are interleaved; otherwise that is 0.
  void redirect(mlir::Operation *access, int64_t start, uint64_t bytes, uint64_t unit, Value warp);

  Value number(int64_t value, mlir::Type type = {});
  Value add(Value x, Value y);
  Value scale(Value x, int64_t factor);
  /// The number of the thread in its group.
  Value thread(Value warp) { return add(scale(warp, layout.warpSize), lane); }

private:
  mlir::Type storedType(const Slot &slot);
  Value offsetOf(const Slot &slot, Value warp);
  Value distanceFromFirstLane(const Slot &slot);

  mlir::OpBuilder &builder;
  Value root;
  Value lane;
  const GroupLayout &layout;
  int64_t taken = 0;
};

} // namespace kern
