// A device's memory for scratch and results, which is used again without allocating or waiting.
#pragma once

#include "kern/Runtime/Driver.h"
#include "kern/Runtime/Lock.h"

#include <list>

namespace kern::runtime {

class Stream;

/// A block that is given back remembers how far each stream had queued. A stream may take it once the others have
/// finished that much; its own work runs in order anyway. Any thread may call the pool.
class Pool {
  struct Block {
    std::unique_ptr<Memory> memory;
    size_t size;
    /// The streams that may still be using it, each with its last ticket.
    std::vector<std::pair<Stream *, uint64_t>> users;
  };
  using Blocks = std::list<Block>;

public:
  enum class Users : uint8_t { ThisStream, AnyStream };

  /// Holds a block, or none.
  class Lease {
  public:
    Lease() = default;
    Lease(Lease &&other) noexcept = default;
    Lease &operator=(Lease &&other) noexcept;
    ~Lease() {
      if (!block.empty())
        pool->giveBack(*this);
    }

    [[nodiscard]] std::span<std::byte> bytes() const {
      if (block.empty())
        return {};
      return {static_cast<std::byte *>(block.front().memory->address), block.front().size};
    }

  private:
    friend Pool;
    Pool *pool = nullptr;
    Stream *onlyUser = nullptr;
    Blocks block; ///< The node passes between lists, so that nothing is allocated.
  };

  explicit Pool(Backend &backend) : backend(backend) {}

  /// At least `size` bytes, for work that is queued on `stream` from now on.
  Lease take(size_t size, Stream &stream, Users users);

  /// Memory that is not the pool's, for which the pool makes room if it must.
  std::unique_ptr<Memory> allocateApart(size_t size, Placement placement = Placement::Device);

  /// Frees the idle blocks, and gives whether there were any.
  bool trim();

  /// Those of all blocks, taken or idle.
  [[nodiscard]] size_t heldBytes() const { return held; }

  void enlist(Stream &stream);
  /// The stream's work has finished.
  void forget(Stream &stream);

private:
  Blocks::iterator findIdle(size_t size, const Stream &stream);
  void giveBack(Lease &lease) noexcept;

  Backend &backend;
  /// Guards all below. A stream's lock may be held when it is taken, so under it streams are only polled.
  Lock lock;
  std::vector<Stream *> streams;
  Blocks idle; ///< The most recently used first.
  std::atomic<size_t> held = 0;
  size_t idleBytes = 0;
  size_t mostTaken = 0;
};

} // namespace kern::runtime
