// Cuts allocations out of the driver's blocks, best fit first.
#include "VulkanMemory.h"

#include "kern/Runtime/Error.h"

#include <cstring>
#include <utility>

namespace kern::runtime::vulkan {
namespace {

constexpr uint64_t kGranule = 256;
constexpr uint64_t kPromisedAlignment = 64;
/// A new block for a larger allocation has its exact size.
constexpr uint64_t kMaxSharing = 8 << 20;
constexpr uint64_t kMinBlockBytes = 2 << 20;
constexpr uint64_t kMaxSpareBytes = 4 * kMaxSharing;

} // namespace

Allocation::Allocation(Allocator &allocator, size_t size, Placement placement)
    : size(size), allocator(allocator), pool(allocator.poolOf(placement)) {
  std::scoped_lock held(allocator.lock);
  stretch = allocator.take((size + kGranule - 1) & -kGranule, placement);
  place = {stretch.block->buffer, stretch.offset};
  address = reinterpret_cast<void *>(stretch.block->address + stretch.offset);
  if (placement == Placement::Mapped)
    host = stretch.block->host + stretch.offset;
  pool.allocations.emplace(key(), this);
}

Allocation::~Allocation() {
  Visit visit(std::nothrow);
  if (!visit)
    return;
  allocator.timeline.drain();
  std::scoped_lock held(allocator.lock);
  pool.allocations.erase(key());
  try {
    allocator.giveBack(pool, stretch);
  } catch (const std::bad_alloc &) { // NOLINT(bugprone-empty-catch): the stretch stays taken.
  }
}

std::unique_ptr<Allocation> Allocator::allocate(size_t size, Placement placement) {
  if (uint64_t limit = std::min<uint64_t>(adapter.maxAllocationBytes, PTRDIFF_MAX) & -kGranule; size > limit)
    fail(KERN_ERROR_OUT_OF_MEMORY, "Vulkan failed to allocate ", size,
         " bytes: out of memory, since the device allows ", limit, " in one buffer");
  auto allocation = std::make_unique<Allocation>(*this, size, placement);
  if (allocation->host)
    std::memset(allocation->host, 0, size);
  return allocation;
}

std::optional<Place> Allocator::find(Placement placement, const void *address, size_t size) {
  std::scoped_lock held(lock);
  const auto &allocations = poolOf(placement).allocations;
  auto after = allocations.upper_bound(reinterpret_cast<uintptr_t>(address));
  if (after == allocations.begin())
    return std::nullopt;
  auto [start, allocation] = *std::prev(after);
  uint64_t offset = reinterpret_cast<uintptr_t>(address) - start;
  if (offset > allocation->size || size > allocation->size - offset)
    return std::nullopt;
  return allocation->place + offset;
}

uint64_t Allocator::held(uint32_t heap) {
  std::scoped_lock held(lock);
  return heldBytes[heap];
}

void Allocator::addGap(Pool &pool, Stretch gap) {
  gap.block->gaps.emplace(gap.offset, gap.size);
  pool.gaps.insert(gap);
}

void Allocator::removeGap(Pool &pool, Stretch gap) {
  gap.block->gaps.erase(gap.offset);
  pool.gaps.erase(gap);
}

Allocator::Stretch Allocator::take(uint64_t size, Placement placement) {
  Pool &pool = poolOf(placement);
  if (pool.gaps.empty() || pool.gaps.rbegin()->size < size)
    grow(size, placement);
  Stretch gap = *pool.gaps.lower_bound({size, nullptr, 0});
  removeGap(pool, gap);
  if (gap.block == pool.spare)
    pool.spare = nullptr;
  if (gap.size > size)
    addGap(pool, {gap.size - size, gap.block, gap.offset + size});
  return {size, gap.block, gap.offset};
}

void Allocator::giveBack(Pool &pool, Stretch stretch) {
  Block *block = stretch.block;
  if (auto next = block->gaps.find(stretch.offset + stretch.size); next != block->gaps.end()) {
    stretch.size += next->second;
    removeGap(pool, {next->second, block, next->first});
  }
  if (auto next = block->gaps.lower_bound(stretch.offset); next != block->gaps.begin())
    if (auto [offset, size] = *std::prev(next); offset + size == stretch.offset) {
      stretch = {size + stretch.size, block, offset};
      removeGap(pool, {size, block, offset});
    }
  addGap(pool, stretch);
  if (stretch.size == block->size)
    removeBlock(pool, block->size > kMaxSpareBytes ? block : std::exchange(pool.spare, block));
}

void Allocator::grow(uint64_t size, Placement placement) {
  VkResult result = addBlock(size > kMaxSharing ? size : std::max(4 * std::bit_ceil(size), kMinBlockBytes), placement);
  if (result != VK_SUCCESS) {
    for (Pool &pool : pools)
      removeBlock(pool, std::exchange(pool.spare, nullptr));
    result = addBlock(size, placement);
  }
  check(result, concat("allocate ", size, " bytes").c_str());
}

VkResult Allocator::addBlock(uint64_t size, Placement placement) {
  const Api &api = connection.api;
  if (pools[0].blocks.size() + pools[1].blocks.size() >= adapter.properties.limits.maxMemoryAllocationCount)
    return VK_ERROR_TOO_MANY_OBJECTS;
  auto block = std::make_unique<Block>(connection);
  VkBufferCreateInfo bufferInfo{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                .size = size,
                                .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                                         VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                         VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  if (VkResult result = block->buffer.make(api.vkCreateBuffer, &bufferInfo); result != VK_SUCCESS)
    return result;
  VkMemoryRequirements needs{};
  api.vkGetBufferMemoryRequirements(connection.device, block->buffer, &needs);
  uint32_t type = adapter.memoryType(placement, needs.memoryTypeBits);
  block->heap = adapter.memory.memoryTypes[type].heapIndex;
  // Some drivers promise more than the heap has, and fail only when work uses it.
  if (needs.size >
      std::min(adapter.maxAllocationBytes, adapter.memory.memoryHeaps[block->heap].size - heldBytes[block->heap]))
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;

  VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                  .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  VkMemoryAllocateInfo memoryInfo{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                                  .pNext = &flags,
                                  .allocationSize = needs.size,
                                  .memoryTypeIndex = type};
  VkResult result = block->memory.make(api.vkAllocateMemory, &memoryInfo);
  if (result == VK_SUCCESS)
    result = api.vkBindBufferMemory(connection.device, block->buffer, block->memory, 0);
  void *host = nullptr;
  if (result == VK_SUCCESS && placement == Placement::Mapped)
    result = api.vkMapMemory(connection.device, block->memory, 0, VK_WHOLE_SIZE, 0, &host);
  if (result != VK_SUCCESS)
    return result;
  VkBufferDeviceAddressInfo addressInfo{.sType = VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, .buffer = block->buffer};
  block->address = api.vkGetBufferDeviceAddress(connection.device, &addressInfo);
  if (block->address % kPromisedAlignment != 0)
    fail(KERN_ERROR_DEVICE, "the Vulkan driver gave memory that is not aligned to ", kPromisedAlignment, " bytes");
  block->host = static_cast<char *>(host);
  block->size = size;

  Pool &pool = poolOf(placement);
  Block *added = block.get();
  pool.blocks.emplace(added, std::move(block));
  heldBytes[added->heap] += size;
  addGap(pool, {size, added, 0});
  return VK_SUCCESS;
}

/// `block` is empty or null.
void Allocator::removeBlock(Pool &pool, Block *block) {
  if (!block)
    return;
  removeGap(pool, {block->size, block, 0});
  heldBytes[block->heap] -= block->size;
  pool.blocks.erase(block);
}

} // namespace kern::runtime::vulkan
