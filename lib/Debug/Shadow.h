// For each byte of memory, the accesses that a later one may race with.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/SmallVector.h"

#include <cstdint>
#include <vector>

namespace kern::debug {

enum class AccessKind : uint8_t {
  None,
  Read,
  Write,
  AtomicRead,
  AtomicWrite,
  GroupRead,  ///< Atomic within one group.
  GroupWrite, ///< Likewise.
  Copy,       ///< The write of a kern.copy_async that has not been waited for.
  List,       ///< No access: `thread` numbers one of the shadow's lists.
};

inline bool isAtomic(AccessKind kind) { return kind >= AccessKind::AtomicRead && kind <= AccessKind::GroupWrite; }
inline bool isGroupAtomic(AccessKind kind) { return kind == AccessKind::GroupRead || kind == AccessKind::GroupWrite; }
inline bool isRead(AccessKind kind) {
  return kind == AccessKind::Read || kind == AccessKind::AtomicRead || kind == AccessKind::GroupRead;
}

struct Access {
  uint64_t thread = 0; ///< Thread::key.
  uint32_t time = 0;   ///< Its group's.
  uint32_t place : 28 = 0;
  AccessKind kind : 4 = AccessKind::None;
};

/// Bytes that have only ever been accessed together.
struct Cell {
  Access write; ///< The last plain one.
  Access since; ///< The reads and atomics after it: none, one, or a list.
};

/// The cells of a stretch of memory. They are as large as the accesses so far allow, and are split when a smaller or
/// misaligned one comes.
class Shadow {
public:
  /// Forgets everything. `bytes` is a multiple of 8.
  void reset(size_t bytes);
  [[nodiscard]] size_t size() const { return bytes; }

  /// The cells of exactly these bytes, of which there are 8 at most.
  llvm::MutableArrayRef<Cell> cellsOf(size_t offset, size_t count) {
    if (cells.empty() || ((offset | count) & (cellSize() - 1)) != 0)
      split(offset | count);
    return {&cells[offset >> cellBits], count >> cellBits};
  }
  [[nodiscard]] size_t cellSize() const { return size_t{1} << cellBits; }

  llvm::MutableArrayRef<Access> accessesSince(Cell &cell) {
    if (cell.since.kind == AccessKind::List)
      return lists[cell.since.thread];
    return {&cell.since, cell.since.kind == AccessKind::None ? size_t{0} : 1};
  }
  void append(Cell &cell, const Access &access);
  /// Keeps the first `count` of accessesSince.
  void truncate(Cell &cell, size_t count) {
    if (cell.since.kind == AccessKind::List)
      lists[cell.since.thread].truncate(count);
    else if (count == 0)
      cell.since = {};
  }

private:
  /// Makes the size of a cell divide `multiple`.
  void split(size_t multiple);

  size_t bytes = 0;
  unsigned cellBits = 0;
  std::vector<Cell> cells;
  std::vector<llvm::SmallVector<Access, 2>> lists;
};

} // namespace kern::debug
