// A device's one VkQueue. It runs the commands of all streams in the order in which they were added.
#pragma once

#include "VulkanApi.h"

#include <array>
#include <atomic>
#include <condition_variable>
#include <mutex>

namespace kern::runtime::vulkan {

/// Numbers the batches of commands from 1. The timeline's semaphore holds that of the last to have finished.
using Ticket = uint64_t;

/// Submitting costs far more than recording. So while the device has enough to do, commands gather in a batch, which a
/// thread submits before the device runs dry. Any thread may call it during a Visit. Once used it must not be
/// destroyed.
class Timeline {
public:
  Timeline(const Connection &connection, uint32_t queueFamily);

  /// Calls `record` with a command buffer, in which it sees all that earlier commands wrote. If `endsBatch`, no later
  /// command delays its ticket.
  template <typename Record>
  Ticket add(bool endsBatch, const Record &record) {
    std::scoped_lock held(lock);
    record(beginCommand());
    return endCommand(endsBatch);
  }

  /// Makes the later commands of `batch` wait for all earlier ones, and see what those wrote.
  void separate(VkCommandBuffer batch) const;

  [[nodiscard]] bool hasReached(Ticket ticket);
  /// Afterwards the host sees what the commands wrote.
  void wait(Ticket ticket);
  /// Waits for all commands, unless the device has failed.
  void drain() noexcept;

private:
  VkCommandBuffer beginCommand();
  Ticket endCommand(bool endsBatch);
  VkCommandBuffer &openBatch() { return batches[(submitted + 1) % batches.size()]; }
  void submit();
  void startSubmitter();
  void runSubmitter();
  /// Work may have been dropped, so every later call fails too.
  void checkWork(VkResult result);

  const Api &api;
  VkDevice device;
  VkQueue queue = nullptr;
  Owned<VkSemaphore, &Api::vkDestroySemaphore> semaphore;
  std::atomic<Ticket> added = 0;
  std::atomic<Ticket> submitted = 0;
  std::atomic<Ticket> finished = 0; ///< It may lag.
  std::atomic<VkResult> failure = VK_SUCCESS;

  std::mutex lock; ///< Guards the queue, and all below.
  Owned<VkCommandPool, &Api::vkDestroyCommandPool> pool;
  std::array<VkCommandBuffer, 128> batches{};
  unsigned gathered = 0; ///< The commands in the batch that is not yet submitted.
  std::condition_variable gathering;
  bool hasSubmitter = false;
};

} // namespace kern::runtime::vulkan
