// The CUDA driver. It works in each device's primary context, which it shares with other libraries, and leaves the
// calling thread's current context as it found it.
#include "Cublas.h"
#include "Tiling.h"
#include "kern/Runtime/Driver.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace kern::runtime {
namespace cuda {
namespace {

Address toAddress(const void *pointer) { return std::bit_cast<Address>(pointer); }

class CudaMemory : public Memory {
public:
  CudaMemory(Card &card, size_t size, Placement placement) : onCard(card), onHost(card) {
    const Api &api = card.api;
    Address start = 0;
    card.call(concat("allocate ", size, " bytes").c_str(), [&] {
      if (size > PTRDIFF_MAX) // The driver would round it up, past 2^64.
        return kErrorOutOfMemory;
      if (placement == Placement::Device) {
        Result result = api.cuMemAlloc(&start, size);
        onCard.handle = result == kSuccess ? start : 0;
        return result;
      }
      if (Result result = api.cuMemHostAlloc(&host, size, kHostAllocDeviceMap); result != kSuccess)
        return result;
      onHost.handle = std::memset(host, 0, size);
      return api.cuMemHostGetDevicePointer(&start, host, 0);
    });
    address = std::bit_cast<void *>(start);
  }

  /// The driver's own functions usually wait too, but do not promise to.
  ~CudaMemory() override { onCard.card.finish(); }

private:
  Owned<Address, &Api::cuMemFree> onCard;
  Owned<void *, &Api::cuMemFreeHost> onHost;
};

class CudaCode : public Code {
public:
  CudaCode(Card &card, const Artifact &artifact, int sharedBytes) : module(card) {
    card.call("load a module", [&] { return compile(artifact); });
    for (const Kernel &kernel : artifact.kernels()) {
      FunctionHandle &function = functions.emplace_back();
      if (kernel.deferred)
        continue;
      card.call("load a kernel", [&] {
        Result result = card.api.cuModuleGetFunction(&function, module.handle, kernel.symbol);
        if (result == kErrorNotFound)
          fail(KERN_ERROR_ARTIFACT, "the artifact is damaged: its code has no kernel '", kernel.symbol, "'");
        // A kernel has to ask for more than 48 KiB. Each launch still takes only what it needs.
        if (result == kSuccess && kernel.hasGroups)
          return card.api.cuFuncSetAttribute(function, kFunctionMaxDynamicSharedBytes, sharedBytes);
        return result;
      });
    }
  }

  std::vector<FunctionHandle> functions;

private:
  Result compile(const Artifact &artifact) {
    const Api &api = module.card.api;
    std::string ptx(artifact.code().begin(), artifact.code().end());
    std::string log(16 << 10, '\0');
    std::array options = {kJitErrorLogBuffer, kJitErrorLogBufferSize, kJitGenerateLineInfo};
    std::array<void *, 3> values = {log.data(), std::bit_cast<void *>(log.size() - 1),
                                    std::bit_cast<void *>(size_t{1})};
    ModuleHandle loaded = nullptr;
    Result result = api.cuModuleLoadDataEx(&loaded, ptx.c_str(), options.size(), options.data(), values.data());
    if (result == kSuccess)
      module.handle = loaded;
    else if (result == kErrorInvalidImage || result == kErrorNoBinaryForGpu || result == kErrorInvalidPtx ||
             result == kErrorUnsupportedPtxVersion)
      fail(KERN_ERROR_ARTIFACT, "NVIDIA's driver refused the artifact's PTX: ", api.describe(result),
           log[0] != '\0' ? "\n" : "", log.c_str());
    return result;
  }

  Owned<ModuleHandle, &Api::cuModuleUnload> module;
};

class CudaEvent : public Event {
public:
  CudaEvent(Card &card, StreamHandle stream) : event(card) {
    card.call("create an event", [&] { return api.cuEventCreate(&event.handle, 0); });
    card.call("record an event", [&] { return api.cuEventRecord(event.handle, stream); });
  }

  [[nodiscard]] bool done() const override {
    Result result = kSuccess;
    event.card.call("query an event", [&] {
      result = api.cuEventQuery(event.handle);
      return result == kErrorNotReady ? kSuccess : result;
    });
    return result == kSuccess;
  }
  void wait() const override {
    event.card.call("wait for an event", [&] { return api.cuEventSynchronize(event.handle); });
  }
  [[nodiscard]] double secondsSince(const Event &start) const override {
    float milliseconds = 0;
    event.card.call("time two events", [&] {
      return api.cuEventElapsedTime(&milliseconds, static_cast<const CudaEvent &>(start).event.handle, event.handle);
    });
    return milliseconds / 1e3;
  }

  Owned<EventHandle, &Api::cuEventDestroy> event;

private:
  const Api &api = event.card.api;
};

constexpr GridLimits kLimits = {.threads = 1024, .group = {1024, 1024, 64}, .grid = {INT32_MAX, 65535, 65535}};

class CudaQueue : public Queue {
public:
  explicit CudaQueue(Card &card) : card(card), stream(card), blas(card) {
    card.call("create a stream", [&] { return api.cuStreamCreate(&stream.handle, kStreamNonBlocking); });
  }

  void launch(const Dispatch &dispatch) override {
    Tiling tiling(dispatch, kLimits);
    parameters.clear();
    for (size_t word = 0; word < size_t{2} * dispatch.kernel.rank; ++word)
      parameters.push_back(&box[word]);
    for (size_t word = 0; word < dispatch.kernel.wordCount; ++word)
      parameters.push_back(dispatch.words + word);
    FunctionHandle function = static_cast<const CudaCode &>(dispatch.code).functions[dispatch.kernel.index];
    tiling.forEachGrid(box.data(), [&](const Size &grid) {
      card.call("launch a kernel", [&] {
        return api.cuLaunchKernel(function, grid[0], grid[1], grid[2], tiling.group[0], tiling.group[1],
                                  tiling.group[2], dispatch.sharedBytes, stream.handle, parameters.data(), nullptr);
      });
    });
  }
  void copyToDevice(void *destination, const void *source, size_t size) override {
    card.call("copy to the device",
              [&] { return api.cuMemcpyHtoDAsync(toAddress(destination), source, size, stream.handle); });
  }
  void copyToHost(void *destination, const void *source, size_t size) override {
    card.call("copy to the host",
              [&] { return api.cuMemcpyDtoHAsync(destination, toAddress(source), size, stream.handle); });
  }
  void fill(void *destination, std::span<const uint8_t> pattern, size_t count) override {
    card.call("fill memory", [&] { return queueFill(toAddress(destination), pattern, count); });
  }
  std::unique_ptr<Event> record() override { return std::make_unique<CudaEvent>(card, stream.handle); }
  void waitFor(const Event &event) override {
    card.call("make a stream wait", [&] {
      return api.cuStreamWaitEvent(stream.handle, static_cast<const CudaEvent &>(event).event.handle, 0);
    });
  }
  void finish() override {
    card.call("finish a stream's work", [&] { return api.cuStreamSynchronize(stream.handle); });
  }

  bool copyFrom(Queue &other, void *destination, const void *source, size_t size) override {
    auto *peer = dynamic_cast<CudaQueue *>(&other);
    if (!peer)
      return false;
    peer->order(peer->stream.handle, card, stream.handle);
    card.call("copy between devices", [&] {
      return &peer->card == &card
                 ? api.cuMemcpyDtoDAsync(toAddress(destination), toAddress(source), size, stream.handle)
                 : api.cuMemcpyPeerAsync(toAddress(destination), card.handle(), toAddress(source), peer->card.handle(),
                                         size, stream.handle);
    });
    order(stream.handle, peer->card, peer->stream.handle);
    return true;
  }
  bool multiply(const MatrixProduct &product) override { return blas.multiply(stream.handle, product); }
  [[nodiscard]] void *native() const override { return stream.handle; }
  bool waitForNative(void *other) override {
    order(static_cast<StreamHandle>(other), card, stream.handle);
    return true;
  }
  bool signalNative(void *other) override {
    order(stream.handle, card, static_cast<StreamHandle>(other));
    return true;
  }

private:
  /// Makes `later` wait for what is queued on `earlier`, which is this card's. The wait outlives its event.
  void order(StreamHandle earlier, Card &cardOfLater, StreamHandle later) {
    if (earlier == later)
      return;
    Owned<EventHandle, &Api::cuEventDestroy> event(card);
    card.call("create an event", [&] { return api.cuEventCreate(&event.handle, kEventDisableTiming); });
    card.call("record an event", [&] { return api.cuEventRecord(event.handle, earlier); });
    cardOfLater.call("make a stream wait", [&] { return api.cuStreamWaitEvent(later, event.handle, 0); });
  }

  Result queueFill(Address start, std::span<const uint8_t> pattern, size_t count) {
    if (pattern.size() == 1)
      return api.cuMemsetD8Async(start, pattern[0], count, stream.handle);
    if (unsigned word = 0; pattern.size() == sizeof(word) && start % sizeof(word) == 0) {
      std::memcpy(&word, pattern.data(), sizeof(word));
      return api.cuMemsetD32Async(start, word, count, stream.handle);
    }
    // Any other pattern is written once, a byte at a time so that no host memory is borrowed, and then doubled.
    Result result = kSuccess;
    size_t size = pattern.size() * count;
    for (size_t byte = 0; byte < pattern.size() && result == kSuccess; ++byte)
      result = api.cuMemsetD8Async(start + byte, pattern[byte], 1, stream.handle);
    for (size_t done = pattern.size(); done < size && result == kSuccess; done *= 2)
      result = api.cuMemcpyDtoDAsync(start + done, start, std::min(done, size - done), stream.handle);
    return result;
  }

  Card &card;
  const Api &api = card.api;
  Owned<StreamHandle, &Api::cuStreamDestroy> stream;
  Cublas blas;
  std::array<uint64_t, size_t{2} * kMaxIndexRank> box{};
  std::vector<void *> parameters; ///< Points to the box and the words. The driver copies them as it queues a launch.
};

class CudaBackend : public Backend {
public:
  CudaBackend(const Api &api, DeviceHandle device, int ordinal) : card(api, device), ordinal(ordinal) {
    auto attribute = [&](int name) {
      int value = 0;
      api.check(api.cuDeviceGetAttribute(&value, name, device), "describe a device");
      return value;
    };
    std::array<char, 256> name{};
    api.check(api.cuDeviceGetName(name.data(), name.size() - 1, device), "name a device");
    model = name.data();
    isGpu = true;
    computeUnits = attribute(kAttributeMultiprocessorCount);
    // A card that is too old keeps its place in the numbering. No artifact suits it, and the compiler refuses it.
    std::string architecture =
        concat("sm_", attribute(kAttributeCapabilityMajor), attribute(kAttributeCapabilityMinor));
    target = findTarget(architecture).value_or(TargetDescription{.kind = "cuda", .architecture = architecture});
    target.warpSize = attribute(kAttributeWarpSize);
    target.maxGroupSize = attribute(kAttributeMaxGroupSize);
    target.sharedBytes = attribute(kAttributeMaxSharedBytesOptIn);
  }

  std::unique_ptr<Memory> allocate(size_t size, Placement placement) override {
    return std::make_unique<CudaMemory>(card, size, placement);
  }
  std::unique_ptr<Code> load(const Artifact &artifact) override {
    return std::make_unique<CudaCode>(card, artifact, static_cast<int>(target.sharedBytes));
  }
  std::unique_ptr<Queue> createQueue() override { return std::make_unique<CudaQueue>(card); }
  Capacity capacity() override {
    size_t available = 0;
    size_t total = 0;
    card.call("measure its memory", [&] { return card.api.cuMemGetInfo(&available, &total); });
    return {available, total};
  }
  void finish() noexcept override { card.finish(); }
  /// This needs no context, so asking each card makes none.
  bool holds(const void *address) override {
    int found = -1;
    return card.api.cuPointerGetAttribute(&found, kPointerDeviceOrdinal, toAddress(address)) == kSuccess &&
           found == ordinal;
  }

private:
  Card card;
  int ordinal;
};

} // namespace
} // namespace cuda

Backends findCudaDevices() {
  cuda::Api api = cuda::Api::load();
  api.check(api.cuInit(0), "start");
  int count = 0;
  api.check(api.cuDeviceGetCount(&count), "count its devices");
  if (count <= 0)
    fail(KERN_ERROR_DEVICE, "NVIDIA's driver finds no GPU");
  Backends devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    cuda::DeviceHandle device = 0;
    api.check(api.cuDeviceGet(&device, ordinal), "find a device");
    devices.push_back(std::make_unique<cuda::CudaBackend>(api, device, ordinal));
  }
  return devices;
}

} // namespace kern::runtime
