// Streams and events, and what those of one device share.
#pragma once

#include "VulkanMemory.h"

namespace kern::runtime::vulkan {

/// Moves bytes between the device and host memory that it cannot reach. One half is filled while the other is emptied.
class Staging {
public:
  Staging(const Api &api, Timeline &timeline, Allocator &allocator)
      : api(api), timeline(timeline), allocator(allocator) {}

  /// Both have finished with the host's memory when they return.
  Ticket upload(Place destination, const char *source, size_t size);
  Ticket download(char *destination, Place source, size_t size);

private:
  struct Half {
    std::unique_ptr<Allocation> memory;
    Ticket busyUntil = 0;
  };

  /// The half for the bytes of a copy that start at `offset`.
  Half &halfFor(size_t offset);

  const Api &api;
  Timeline &timeline;
  Allocator &allocator;
  std::mutex lock; ///< Held for a whole copy.
  std::array<Half, 2> halves;
};

/// Lends out queries for timestamps.
class Queries {
public:
  struct Query {
    VkQueryPool pool;
    uint32_t index;
  };

  explicit Queries(const Connection &connection) : connection(connection) {}

  Query take();
  /// It may still be queued, since the commands on one query run in order.
  void giveBack(Query query) noexcept;

private:
  const Connection &connection;
  std::mutex lock;
  std::vector<Owned<VkQueryPool, &Api::vkDestroyQueryPool>> pools;
  std::vector<Query> unused;
};

/// An open device.
struct Context {
  explicit Context(const Adapter &adapter) : adapter(adapter) {}

  const Adapter &adapter;
  Connection connection{adapter.api, adapter.createDevice()};
  Timeline timeline{connection, adapter.queueFamily};
  Allocator allocator{connection, adapter, timeline};
  Staging staging{connection.api, timeline, allocator};
  Queries queries{connection};
};

std::unique_ptr<Queue> makeQueue(Context &context);

} // namespace kern::runtime::vulkan
