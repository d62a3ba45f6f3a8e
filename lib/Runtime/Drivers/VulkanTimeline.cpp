// Records commands in batches, submits those, and waits for them.
#include "VulkanTimeline.h"

#include "Signals.h"
#include "kern/Runtime/Error.h"

#include <csignal>
#include <thread>

namespace kern::runtime::vulkan {
namespace {

/// A system's watchdog times a batch as a whole.
constexpr unsigned kMaxGathered = 32;

constexpr VkPipelineStageFlags kStages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kWrites = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kReads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

void addBarrier(const Api &api, VkCommandBuffer batch, VkPipelineStageFlags later, VkAccessFlags accesses) {
  VkMemoryBarrier barrier{
      .sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER, .srcAccessMask = kWrites, .dstAccessMask = accesses};
  api.vkCmdPipelineBarrier(batch, kStages, later, 0, 1, &barrier, 0, nullptr, 0, nullptr);
}

} // namespace

Timeline::Timeline(const Connection &connection, uint32_t queueFamily)
    : api(connection.api), device(connection.device), semaphore(connection), pool(connection) {
  api.vkGetDeviceQueue(device, queueFamily, 0, &queue);
  VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                 .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  VkSemaphoreCreateInfo semaphoreInfo{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type};
  check(semaphore.make(api.vkCreateSemaphore, &semaphoreInfo), "create a semaphore");
  VkCommandPoolCreateInfo poolInfo{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                   .flags = VK_COMMAND_POOL_CREATE_TRANSIENT_BIT |
                                            VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                   .queueFamilyIndex = queueFamily};
  check(pool.make(api.vkCreateCommandPool, &poolInfo), "create a command pool");
}

void Timeline::checkWork(VkResult result) {
  VkResult none = VK_SUCCESS;
  if (result != VK_SUCCESS)
    failure.compare_exchange_strong(none, result);
  if (failure != VK_SUCCESS)
    fail(KERN_ERROR_DEVICE, "Vulkan failed to run queued work: ", describe(failure), "; start a new process");
}

void Timeline::separate(VkCommandBuffer batch) const { addBarrier(api, batch, kStages, kReads | kWrites); }

VkCommandBuffer Timeline::beginCommand() {
  checkWork(VK_SUCCESS);
  VkCommandBuffer &batch = openBatch();
  if (gathered == 0) {
    if (!hasSubmitter)
      startSubmitter();
    if (submitted >= batches.size())
      wait(submitted + 1 - batches.size());
    VkCommandBufferAllocateInfo one{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                    .commandPool = pool,
                                    .level = VK_COMMAND_BUFFER_LEVEL_PRIMARY,
                                    .commandBufferCount = 1};
    if (!batch)
      check(api.vkAllocateCommandBuffers(device, &one, &batch), "create a command buffer");
    VkCommandBufferBeginInfo once{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                  .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
    check(api.vkBeginCommandBuffer(batch, &once), "begin a command buffer");
  }
  separate(batch);
  return batch;
}

Ticket Timeline::endCommand(bool endsBatch) {
  Ticket ticket = added = submitted + 1;
  bool isFirst = ++gathered == 1;
  // One batch runs and one is ready, so that the device does not idle while the submitter wakes.
  if (endsBatch || gathered == kMaxGathered || (isFirst && (ticket <= 2 || hasReached(ticket - 2))))
    submit();
  else if (isFirst)
    gathering.notify_one();
  return ticket;
}

void Timeline::submit() {
  checkWork(VK_SUCCESS);
  VkCommandBuffer batch = openBatch();
  addBarrier(api, batch, VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT | VK_ACCESS_HOST_WRITE_BIT);
  checkWork(api.vkEndCommandBuffer(batch));
  Ticket ticket = submitted + 1;
  VkSemaphore signalled = semaphore;
  VkTimelineSemaphoreSubmitInfo value{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                      .signalSemaphoreValueCount = 1,
                                      .pSignalSemaphoreValues = &ticket};
  VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                    .pNext = &value,
                    .commandBufferCount = 1,
                    .pCommandBuffers = &batch,
                    .signalSemaphoreCount = 1,
                    .pSignalSemaphores = &signalled};
  checkWork(api.vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
  submitted = ticket;
  gathered = 0;
}

void Timeline::startSubmitter() {
  BlockedSignals blocked;
  std::thread(&Timeline::runSubmitter, this).detach();
  hasSubmitter = true;
}

void Timeline::runSubmitter() {
  pthread_setname_np(pthread_self(), "kern-vulkan");
  try {
    for (std::unique_lock held(lock);;) {
      gathering.wait(held, [&] { return gathered != 0; });
      Ticket last = submitted;
      held.unlock();
      Visit visit;
      wait(std::max<Ticket>(last, 1) - 1);
      held.lock();
      if (submitted == last)
        submit();
    }
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): `failure` tells the other threads.
  }
}

bool Timeline::hasReached(Ticket ticket) {
  checkWork(VK_SUCCESS);
  Ticket known = finished;
  if (ticket <= known)
    return true;
  Ticket value = 0;
  checkWork(api.vkGetSemaphoreCounterValue(device, semaphore, &value));
  // A driver may end the waits of a lost device by setting a value that was never submitted.
  checkWork(value > added ? VK_ERROR_DEVICE_LOST : VK_SUCCESS);
  while (known < value && !finished.compare_exchange_weak(known, value)) {
  }
  return ticket <= value;
}

void Timeline::wait(Ticket ticket) {
  if (ticket > submitted) {
    std::scoped_lock held(lock);
    if (ticket > submitted)
      submit();
  }
  VkSemaphore awaited = semaphore;
  VkSemaphoreWaitInfo info{
      .sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, .semaphoreCount = 1, .pSemaphores = &awaited, .pValues = &ticket};
  // A wait may report success on a lost device, so the counter has the last word.
  for (bool hasWaited = false; !hasReached(ticket);) {
    VkResult result = hasWaited ? VK_ERROR_DEVICE_LOST : api.vkWaitSemaphores(device, &info, UINT64_MAX);
    hasWaited = result == VK_SUCCESS;
    checkWork(result == VK_TIMEOUT ? VK_SUCCESS : result);
  }
}

void Timeline::drain() noexcept {
  try {
    wait(added);
  } catch (const std::exception &) {
    // If a batch was dropped for want of memory, earlier ones still run.
    std::scoped_lock held(lock);
    api.vkQueueWaitIdle(queue);
  }
}

} // namespace kern::runtime::vulkan
