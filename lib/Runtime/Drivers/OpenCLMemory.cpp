#include "OpenCLMemory.h"

#include "kern/Runtime/Error.h"

#include <bit>
#include <charconv>
#include <cstring>
#include <mutex>
#include <unordered_map>

namespace kern::runtime::opencl {
namespace {

/// Each buffer starts a slot of addresses, and fills half of it at most. The slots lie above all of the host's memory,
/// and are positive as signed numbers.
class AddressSpace {
public:
  static constexpr uint64_t kSlotBytes = uint64_t{1} << 40;

  struct Tenant {
    const Context *context;
    cl_mem buffer;
    size_t size;
  };

  /// Never freed, since other threads may be launching at exit.
  static AddressSpace &get() {
    static auto *space = new AddressSpace();
    return *space;
  }

  /// Slots are taken in turn, so that the address of a buffer that has gone stays invalid for long.
  uint64_t add(const Tenant &tenant) {
    std::scoped_lock held(lock);
    if (tenants.size() == kSlotCount)
      fail(KERN_ERROR_OUT_OF_MEMORY, "OpenCL devices cannot have more than ", kSlotCount, " buffers");
    while (true)
      if (uint64_t slot = kFirstSlot + taken++ % kSlotCount; tenants.try_emplace(slot, tenant).second)
        return slot * kSlotBytes;
  }

  void remove(uint64_t address) {
    std::scoped_lock held(lock);
    tenants.erase(address / kSlotBytes);
  }

  /// Without a context if the slot is free.
  Tenant find(uint64_t address) {
    std::scoped_lock held(lock);
    auto found = tenants.find(address / kSlotBytes);
    return found == tenants.end() ? Tenant{} : found->second;
  }

private:
  static constexpr uint64_t kFirstSlot = (uint64_t{1} << 61) / kSlotBytes;
  static constexpr uint64_t kSlotCount = 2 * kFirstSlot;

  Lock lock;
  uint64_t taken = 0;
  std::unordered_map<uint64_t, Tenant> tenants;
};

void checkAllocation(cl_int result, size_t size) {
  if (result != CL_SUCCESS)
    check(result == CL_OUT_OF_RESOURCES || result == CL_INVALID_BUFFER_SIZE || result == CL_MAP_FAILURE
              ? CL_MEM_OBJECT_ALLOCATION_FAILURE
              : result,
          concat("allocate ", size, " bytes"));
}

void create(OwnedBuffer &buffer, cl_mem_flags flags, size_t size, size_t padding = 0) {
  Context &context = buffer.context;
  uint64_t most = std::min(context.properties.maxBufferBytes, AddressSpace::kSlotBytes / 2) - padding;
  if (size > most)
    fail(KERN_ERROR_OUT_OF_MEMORY, "cannot allocate ", size,
         " bytes: out of memory, as a buffer of this OpenCL device has ", most, " at most");
  cl_int result = CL_SUCCESS;
  buffer.handle = context.api().clCreateBuffer(context.handle(), flags, size + padding, nullptr, &result);
  checkAllocation(result, size);
}

/// A part of Context::bufferBytes. A driver may take more than it has, and fail when kernels use it all.
class Reservation {
public:
  Reservation(Context &context, size_t size) : context(context), size(size) {
    uint64_t used = context.bufferBytes;
    do {
      if (uint64_t left = context.properties.memoryBytes - used; size > left)
        fail(KERN_ERROR_OUT_OF_MEMORY, "cannot allocate ", size, " bytes: out of memory, as the OpenCL device has ",
             left, " left");
    } while (!context.bufferBytes.compare_exchange_weak(used, used + size));
  }
  Reservation(const Reservation &) = delete;
  Reservation &operator=(const Reservation &) = delete;
  ~Reservation() { context.bufferBytes -= size; }

private:
  Context &context;
  size_t size;
};

class DeviceMemory : public Memory {
public:
  DeviceMemory(Context &context, size_t size) : reservation(context, size), buffer(context) {
    create(buffer, CL_MEM_READ_WRITE, size);
    // A driver may find the memory only when a command first needs it.
    const uint8_t zero = 0;
    checkAllocation(context.api().clEnqueueWriteBuffer(context.ownQueue(), buffer.handle, CL_TRUE, 0, 1, &zero, 0,
                                                       nullptr, nullptr),
                    size);
    // A blocking write may return once it has read its source, and would then race with a stream's.
    checkAllocation(context.api().clFinish(context.ownQueue()), size);
    address = std::bit_cast<void *>(AddressSpace::get().add({&context, buffer.handle, size}));
  }

  ~DeviceMemory() override {
    AddressSpace::get().remove(std::bit_cast<uint64_t>(address));
    buffer.context.drain();
  }

private:
  Reservation reservation;
  OwnedBuffer buffer;
};

/// A buffer that stays mapped, and that no command uses.
class PinnedMemory : public Memory {
public:
  PinnedMemory(Context &context, size_t size) : buffer(context), queue(context.ownQueue()) {
    constexpr size_t kAlignment = 64;
    create(buffer, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, size, kAlignment);
    size_t room = size + kAlignment;
    cl_int result = CL_SUCCESS;
    host = mapping = context.api().clEnqueueMapBuffer(queue, buffer.handle, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                                                      room, 0, nullptr, nullptr, &result);
    checkAllocation(result, size);
    std::memset(std::align(kAlignment, size, host, room), 0, size);
    zeroed = true;
  }

  ~PinnedMemory() override {
    buffer.context.drain();
    if (const Api *api = buffer.context.apiIfUsable()) {
      api->clEnqueueUnmapMemObject(queue, buffer.handle, mapping, 0, nullptr, nullptr);
      api->clFinish(queue);
    }
  }

private:
  OwnedBuffer buffer;
  cl_command_queue queue;
  void *mapping = nullptr;
};

std::string spellAddress(uint64_t address) {
  std::array<char, 16> digits{};
  return "0x" + std::string(digits.data(), std::to_chars(digits.begin(), digits.end(), address, 16).ptr);
}

} // namespace

std::unique_ptr<Memory> allocate(Context &context, size_t size, Placement placement) {
  if (placement == Placement::Device)
    return std::make_unique<DeviceMemory>(context, size);
  return std::make_unique<PinnedMemory>(context, size);
}

Place locate(const Context &context, uint64_t address, size_t size) {
  AddressSpace::Tenant tenant = AddressSpace::get().find(address);
  uint64_t offset = address % AddressSpace::kSlotBytes;
  if (tenant.context != &context || offset > tenant.size)
    fail(KERN_ERROR_LAUNCH, "the address ", spellAddress(address), " is in no buffer of this OpenCL device");
  if (size > tenant.size - offset)
    fail(KERN_ERROR_LAUNCH, "the ", size, " bytes at ", spellAddress(address),
         " go past the end of their buffer, which has ", tenant.size - offset, " from there");
  return {tenant.buffer, offset};
}

void upload(OwnedBuffer &buffer, std::span<const std::byte> bytes) {
  cl_int result = CL_SUCCESS;
  buffer.handle = buffer.context.api().clCreateBuffer(buffer.context.handle(), CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR,
                                                      bytes.size(), const_cast<std::byte *>(bytes.data()), &result);
  checkAllocation(result, bytes.size());
}

} // namespace kern::runtime::opencl
