// The part of Vulkan that kern uses, and when it may be called. Building needs Vulkan's headers, but not its loader.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <functional>
#include <new>
#include <string>

namespace kern::runtime::vulkan {

/// All are part of Vulkan 1.2, so the loader exports them.
#define KERN_VULKAN_FUNCTIONS(X)                                                                                       \
  X(vkCreateInstance)                                                                                                  \
  X(vkDestroyInstance)                                                                                                 \
  X(vkEnumeratePhysicalDevices)                                                                                        \
  X(vkEnumerateDeviceExtensionProperties)                                                                              \
  X(vkGetPhysicalDeviceProperties)                                                                                     \
  X(vkGetPhysicalDeviceProperties2)                                                                                    \
  X(vkGetPhysicalDeviceFeatures2)                                                                                      \
  X(vkGetPhysicalDeviceMemoryProperties)                                                                               \
  X(vkGetPhysicalDeviceMemoryProperties2)                                                                              \
  X(vkGetPhysicalDeviceQueueFamilyProperties)                                                                          \
  X(vkCreateDevice)                                                                                                    \
  X(vkDestroyDevice)                                                                                                   \
  X(vkGetDeviceQueue)                                                                                                  \
  X(vkAllocateMemory)                                                                                                  \
  X(vkFreeMemory)                                                                                                      \
  X(vkMapMemory)                                                                                                       \
  X(vkCreateBuffer)                                                                                                    \
  X(vkDestroyBuffer)                                                                                                   \
  X(vkGetBufferMemoryRequirements)                                                                                     \
  X(vkBindBufferMemory)                                                                                                \
  X(vkGetBufferDeviceAddress)                                                                                          \
  X(vkCreateShaderModule)                                                                                              \
  X(vkDestroyShaderModule)                                                                                             \
  X(vkCreatePipelineLayout)                                                                                            \
  X(vkDestroyPipelineLayout)                                                                                           \
  X(vkCreateComputePipelines)                                                                                          \
  X(vkDestroyPipeline)                                                                                                 \
  X(vkCreateSemaphore)                                                                                                 \
  X(vkDestroySemaphore)                                                                                                \
  X(vkGetSemaphoreCounterValue)                                                                                        \
  X(vkWaitSemaphores)                                                                                                  \
  X(vkCreateQueryPool)                                                                                                 \
  X(vkDestroyQueryPool)                                                                                                \
  X(vkGetQueryPoolResults)                                                                                             \
  X(vkCreateCommandPool)                                                                                               \
  X(vkDestroyCommandPool)                                                                                              \
  X(vkAllocateCommandBuffers)                                                                                          \
  X(vkBeginCommandBuffer)                                                                                              \
  X(vkEndCommandBuffer)                                                                                                \
  X(vkQueueSubmit)                                                                                                     \
  X(vkQueueWaitIdle)                                                                                                   \
  X(vkCmdPipelineBarrier)                                                                                              \
  X(vkCmdBindPipeline)                                                                                                 \
  X(vkCmdPushConstants)                                                                                                \
  X(vkCmdDispatch)                                                                                                     \
  X(vkCmdCopyBuffer)                                                                                                   \
  X(vkCmdFillBuffer)                                                                                                   \
  X(vkCmdUpdateBuffer)                                                                                                 \
  X(vkCmdResetQueryPool)                                                                                               \
  X(vkCmdWriteTimestamp)

struct Api {
#define KERN_DECLARE(name) PFN_##name name = nullptr;
  KERN_VULKAN_FUNCTIONS(KERN_DECLARE)
#undef KERN_DECLARE

  /// Opens the loader, for good.
  static Api load();
};

/// An error in words, with its name.
std::string describe(VkResult result);

/// Throws unless `result` is success. `action` completes "Vulkan failed to".
void check(VkResult result, const char *action);

/// Covers each call of a driver that has been started. No driver works in a child of fork, or once exit has begun to
/// destroy its static objects, so exit waits for the visits in progress and allows no more.
class Visit {
public:
  Visit();
  /// For destructors, which test it and skip their work.
  explicit Visit(std::nothrow_t) noexcept;
  Visit(const Visit &) = delete;
  Visit &operator=(const Visit &) = delete;
  ~Visit();

  explicit operator bool() const { return allowed; }

  /// Allows visits from this process.
  static void start();
  /// Has exit call `finish` after the last visit.
  static void atExit(std::function<void()> finish);

private:
  bool allowed;
};

/// A VkDevice, which must outlive all that is made from it.
struct Connection {
  Connection(const Api &api, VkDevice device) : api(api), device(device) {}
  Connection(const Connection &) = delete;
  Connection &operator=(const Connection &) = delete;
  ~Connection() { api.vkDestroyDevice(device, nullptr); }

  const Api api;
  VkDevice device;
};

/// A handle, with the function of the API that destroys it.
template <typename Handle, void (*Api::*Destroy)(VkDevice, Handle, const VkAllocationCallbacks *)>
class Owned {
public:
  explicit Owned(const Connection &connection) : connection(connection) {}
  Owned(Owned &&other) noexcept : connection(other.connection), handle(other.handle) { other.handle = nullptr; }
  ~Owned() {
    if (Visit visit(std::nothrow); visit && handle)
      (connection.api.*Destroy)(connection.device, handle, nullptr);
  }

  /// Calls a function such as vkCreateBuffer, which leaves its result undefined if it fails.
  template <typename Create, typename... Arguments>
  [[nodiscard]] VkResult make(Create create, Arguments... arguments) {
    Handle made = nullptr;
    VkResult result = create(connection.device, arguments..., nullptr, &made);
    handle = result == VK_SUCCESS ? made : nullptr;
    return result;
  }

  operator Handle() const { return handle; }

private:
  const Connection &connection;
  Handle handle = nullptr;
};

} // namespace kern::runtime::vulkan
