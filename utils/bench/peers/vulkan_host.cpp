// Just enough of a Vulkan program to run portable.comp, for with_vulkan.py. What it makes lasts as long as the process,
// and a call that fails ends that.
#include <vulkan/vulkan.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

#define CHECK(call) check(call, #call)

struct Buffer {
  VkBuffer handle;
  void *mapped;
};

struct Kernel {
  VkPipelineLayout layout;
  VkPipeline pipeline;
  VkDescriptorSet set;
};

namespace {

constexpr uint32_t kPushedBytes = 16;

VkPhysicalDevice physical;
VkDevice device;
VkQueue queue;
VkCommandBuffer commands;
Buffer staging;

void check(VkResult result, const char *call) {
  if (result >= VK_SUCCESS)
    return;
  std::fprintf(stderr, "error: the Vulkan peer's %s gave %d\n", call, result);
  std::_Exit(1);
}

Buffer makeBuffer(VkDeviceSize size, VkMemoryPropertyFlags wanted) {
  Buffer buffer{};
  VkBufferCreateInfo about{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                           .size = size,
                           .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                    VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  CHECK(vkCreateBuffer(device, &about, nullptr, &buffer.handle));
  VkMemoryRequirements needs;
  vkGetBufferMemoryRequirements(device, buffer.handle, &needs);
  VkPhysicalDeviceMemoryProperties offered;
  vkGetPhysicalDeviceMemoryProperties(physical, &offered);
  // Vulkan promises a buffer both of the kinds that are asked for.
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) || (offered.memoryTypes[type].propertyFlags & wanted) != wanted)
    ++type;
  VkMemoryAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, .allocationSize = needs.size, .memoryTypeIndex = type};
  VkDeviceMemory memory;
  CHECK(vkAllocateMemory(device, &allocation, nullptr, &memory));
  CHECK(vkBindBufferMemory(device, buffer.handle, memory, 0));
  if (wanted & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT)
    CHECK(vkMapMemory(device, memory, 0, size, 0, &buffer.mapped));
  return buffer;
}

/// Records `step` `count` times, each before the next and the last before the host, and waits for them.
template <typename Step>
void run(uint32_t count, Step step) {
  VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                 .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  CHECK(vkBeginCommandBuffer(commands, &begin));
  constexpr VkPipelineStageFlags kStages = VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                          .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                          .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  for (uint32_t done = 0; done < count; ++done) {
    step();
    vkCmdPipelineBarrier(commands, kStages, kStages | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr, 0,
                         nullptr);
  }
  CHECK(vkEndCommandBuffer(commands));
  VkSubmitInfo submission{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  CHECK(vkQueueSubmit(queue, 1, &submission, VK_NULL_HANDLE));
  CHECK(vkQueueWaitIdle(queue));
}

void copy(const Buffer &to, const Buffer &from, size_t size) {
  VkBufferCopy all{.size = size};
  run(1, [&] { vkCmdCopyBuffer(commands, from.handle, to.handle, 1, &all); });
}

VkPhysicalDevice findDevice(const char *model) {
  VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1};
  VkInstanceCreateInfo about{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, .pApplicationInfo = &application};
  VkInstance instance;
  CHECK(vkCreateInstance(&about, nullptr, &instance));
  uint32_t count = 0;
  CHECK(vkEnumeratePhysicalDevices(instance, &count, nullptr));
  std::vector<VkPhysicalDevice> candidates(count);
  CHECK(vkEnumeratePhysicalDevices(instance, &count, candidates.data()));
  for (VkPhysicalDevice candidate : candidates) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(candidate, &properties);
    if (std::strstr(model, properties.deviceName))
      return candidate;
  }
  return VK_NULL_HANDLE;
}

} // namespace

extern "C" {

/// Opens the device whose name is in `model`, if there is one. No buffer will have more than `mostBytes`.
bool open_device(const char *model, size_t mostBytes) {
  physical = findDevice(model);
  if (!physical)
    return false;
  uint32_t count = 0;
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, families.data());
  uint32_t family = 0;
  while (!(families.at(family).queueFlags & VK_QUEUE_COMPUTE_BIT))
    ++family;

  float priority = 1;
  VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                 .queueFamilyIndex = family,
                                 .queueCount = 1,
                                 .pQueuePriorities = &priority};
  VkDeviceCreateInfo about{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, .queueCreateInfoCount = 1, .pQueueCreateInfos = &queues};
  CHECK(vkCreateDevice(physical, &about, nullptr, &device));
  vkGetDeviceQueue(device, family, 0, &queue);

  VkCommandPoolCreateInfo aboutPool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                    .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT,
                                    .queueFamilyIndex = family};
  VkCommandBufferAllocateInfo allocation{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandBufferCount = 1};
  CHECK(vkCreateCommandPool(device, &aboutPool, nullptr, &allocation.commandPool));
  CHECK(vkAllocateCommandBuffers(device, &allocation, &commands));
  staging = makeBuffer(mostBytes, VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT);
  return true;
}

Buffer *make_buffer(size_t size) { return new Buffer(makeBuffer(size, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT)); }

void upload(const Buffer *buffer, const void *data, size_t size) {
  std::memcpy(staging.mapped, data, size);
  copy(*buffer, staging, size);
}

void download(const Buffer *buffer, void *data, size_t size) {
  copy(staging, *buffer, size);
  std::memcpy(data, staging.mapped, size);
}

/// `buffers` are its bindings, from 0 on.
Kernel *make_kernel(const uint32_t *code, size_t size, const Buffer *const *buffers, uint32_t count) {
  auto *kernel = new Kernel();
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  std::vector<VkDescriptorBufferInfo> ranges;
  for (uint32_t index = 0; index < count; ++index) {
    bindings.push_back({index, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT});
    ranges.push_back({buffers[index]->handle, 0, VK_WHOLE_SIZE});
  }
  VkDescriptorSetLayoutCreateInfo aboutSet{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                           .bindingCount = count,
                                           .pBindings = bindings.data()};
  VkDescriptorSetLayout setLayout;
  CHECK(vkCreateDescriptorSetLayout(device, &aboutSet, nullptr, &setLayout));
  VkDescriptorPoolSize room{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count};
  VkDescriptorPoolCreateInfo aboutPool{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, .maxSets = 1, .poolSizeCount = 1, .pPoolSizes = &room};
  VkDescriptorSetAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, .descriptorSetCount = 1, .pSetLayouts = &setLayout};
  CHECK(vkCreateDescriptorPool(device, &aboutPool, nullptr, &allocation.descriptorPool));
  CHECK(vkAllocateDescriptorSets(device, &allocation, &kernel->set));
  VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                             .dstSet = kernel->set,
                             .descriptorCount = count,
                             .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                             .pBufferInfo = ranges.data()};
  vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);

  VkPushConstantRange pushed{VK_SHADER_STAGE_COMPUTE_BIT, 0, kPushedBytes};
  VkPipelineLayoutCreateInfo aboutLayout{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = 1,
                                         .pSetLayouts = &setLayout,
                                         .pushConstantRangeCount = 1,
                                         .pPushConstantRanges = &pushed};
  CHECK(vkCreatePipelineLayout(device, &aboutLayout, nullptr, &kernel->layout));
  VkShaderModuleCreateInfo aboutCode{
      .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = size, .pCode = code};
  VkComputePipelineCreateInfo about{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                    .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                              .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                              .pName = "main"},
                                    .layout = kernel->layout};
  CHECK(vkCreateShaderModule(device, &aboutCode, nullptr, &about.stage.module));
  CHECK(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &about, nullptr, &kernel->pipeline));
  return kernel;
}

/// Runs it `count` times, and waits. `numbers` has kPushedBytes.
void launch(const Kernel *kernel, const void *numbers, uint32_t rows, uint32_t columns, uint32_t count) {
  run(count, [&] {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, kernel->layout, 0, 1, &kernel->set, 0, nullptr);
    vkCmdPushConstants(commands, kernel->layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, kPushedBytes, numbers);
    vkCmdDispatch(commands, columns, rows, 1);
  });
}

} // extern "C"
