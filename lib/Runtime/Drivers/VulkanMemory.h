// A device's memory: allocations, and the way back from an address to the VkBuffer that a command needs.
#pragma once

#include "VulkanAdapter.h"
#include "VulkanTimeline.h"

#include <map>
#include <set>

namespace kern::runtime::vulkan {

/// A position in a buffer.
struct Place {
  VkBuffer buffer = nullptr;
  VkDeviceSize offset = 0;

  Place operator+(VkDeviceSize bytes) const { return {buffer, offset + bytes}; }
};

class Allocation;

/// Any thread may call it during a Visit. Small allocations share blocks, since a driver's own are slow and few.
class Allocator {
public:
  Allocator(const Connection &connection, const Adapter &adapter, Timeline &timeline)
      : connection(connection), adapter(adapter), timeline(timeline) {}

  std::unique_ptr<Allocation> allocate(size_t size, Placement placement);

  /// Where `size` bytes lie, if one allocation holds them all. The address of Placement::Mapped is that on the host.
  std::optional<Place> find(Placement placement, const void *address, size_t size);

  /// The bytes that the driver has given from a heap.
  uint64_t held(uint32_t heap);

private:
  friend Allocation;

  /// One of the driver's allocations, with a buffer over all of it.
  struct Block {
    explicit Block(const Connection &connection) : memory(connection), buffer(connection) {}

    Owned<VkDeviceMemory, &Api::vkFreeMemory> memory;
    Owned<VkBuffer, &Api::vkDestroyBuffer> buffer;
    VkDeviceAddress address = 0;
    char *host = nullptr;
    uint64_t size = 0;
    uint32_t heap = 0;
    std::map<uint64_t, uint64_t> gaps; ///< The size of the free stretch at each offset. No two touch.
  };

  struct Stretch {
    uint64_t size;
    Block *block;
    uint64_t offset;

    auto operator<=>(const Stretch &) const = default;
  };

  struct Pool {
    std::map<const Block *, std::unique_ptr<Block>> blocks;
    std::set<Stretch> gaps; ///< Those of all its blocks, smallest first.
    Block *spare = nullptr; ///< An empty block, kept so that a loop that allocates and frees does not reach the driver.
    std::map<uintptr_t, const Allocation *> allocations;
  };

  Pool &poolOf(Placement placement) { return pools[static_cast<size_t>(placement)]; }
  Stretch take(uint64_t size, Placement placement);
  void giveBack(Pool &pool, Stretch stretch);
  static void addGap(Pool &pool, Stretch gap);
  static void removeGap(Pool &pool, Stretch gap);
  void grow(uint64_t size, Placement placement);
  VkResult addBlock(uint64_t size, Placement placement);
  void removeBlock(Pool &pool, Block *block);

  const Connection &connection;
  const Adapter &adapter;
  Timeline &timeline;
  std::mutex lock; ///< Guards all below.
  std::array<Pool, 2> pools;
  std::array<uint64_t, VK_MAX_MEMORY_HEAPS> heldBytes{};
};

class Allocation : public Memory {
public:
  Allocation(Allocator &allocator, size_t size, Placement placement);
  ~Allocation() override;

  const size_t size;
  Place place;

private:
  [[nodiscard]] uintptr_t key() const { return reinterpret_cast<uintptr_t>(host ? host : address); }

  Allocator &allocator;
  Allocator::Pool &pool;
  Allocator::Stretch stretch{};
};

} // namespace kern::runtime::vulkan
