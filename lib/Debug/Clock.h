// What a thread knows of others' progress: a vector clock that is cheap to copy, extend and join.
#pragma once

#include "llvm/ADT/IntrusiveRefCntPtr.h"

#include <array>
#include <cstdint>

namespace kern::debug {

/// Maps each thread, warp and group to the time up to which its accesses are known, or 0. It is a radix tree whose
/// nodes never change, so clocks share most of theirs, and a chain of a million releases costs a path for each.
class Clock {
public:
  [[nodiscard]] bool empty() const { return !root; }
  [[nodiscard]] uint32_t operator[](uint64_t key) const;
  void raise(uint64_t key, uint32_t time);
  void join(const Clock &other) {
    if (other.root && other.root != root)
      root = merge(root, other.root);
  }

private:
  static constexpr unsigned kBits = 3;
  static constexpr unsigned kFanOut = 1 << kBits;

  struct Node;
  using Pointer = llvm::IntrusiveRefCntPtr<Node>;
  struct Node : llvm::RefCountedBase<Node> {
    /// It covers the keys below kFanOut to the power of `height` + 1. Only a node of height 0 has times.
    unsigned height = 0;
    std::array<uint32_t, kFanOut> times{};
    std::array<Pointer, kFanOut> children;
  };

  static Pointer parentOf(Pointer child, unsigned position);
  static Pointer merge(const Pointer &a, const Pointer &b);

  Pointer root;
};

} // namespace kern::debug
