// The mock's entry points, under the names and with the types that NVIDIA's driver gives them. One thread calls it.
#include "MockCuda.h"

#include <cstdlib>
#include <cstring>
#include <deque>
#include <map>
#include <memory>
#include <set>

mock::State &mock::state() {
  static State instance;
  return instance;
}

namespace {

using mock::state;

enum Result {
  kSuccess = 0,
  kInvalid = 1,
  kNoMemory = 2,
  kNoContext = 201,
  kBadPtx = 218,
  kNotFound = 500,
  kBusy = 600
};

struct Stream {
  std::deque<std::function<void()>> work;

  /// Runs the work in order, until there is none or `*until` is set.
  void run(const float *until = nullptr) {
    while (!work.empty() && (!until || *until == 0)) {
      auto next = std::move(work.front());
      work.pop_front();
      next();
    }
  }
};

struct Event {
  Stream *stream = nullptr;
  std::shared_ptr<float> time = std::make_shared<float>(0); ///< In milliseconds; 0 until it happens.

  void wait() const {
    if (*time == 0)
      stream->run(time.get());
  }
};

std::set<Stream *> streams;
std::map<void *, size_t> onCard;
float now = 0;

template <typename Body>
Result inContext(const Body &body) {
  if (state().currentContexts == 0)
    return kNoContext;
  body();
  return kSuccess;
}

template <typename Object>
Result create(Object **handle) {
  return inContext([&] { *handle = new Object, ++state().liveHandles; });
}

template <typename Object>
Result destroy(Object *handle) {
  return inContext([&] { delete handle, --state().liveHandles; });
}

Result queue(Stream *stream, std::function<void()> work) {
  return inContext([&] { stream->work.push_back(std::move(work)); });
}

Result allocate(void **address, size_t size) {
  if (size == 0)
    return kInvalid;
  return inContext([&] {
    *address = std::memset(std::aligned_alloc(256, (size + 255) / 256 * 256), 0xcd, size), ++state().liveHandles;
  });
}

Result release(void *address) {
  return inContext([&] { std::free(address), --state().liveHandles; });
}

Result copy(void *to, const void *from, size_t size, Stream *stream) {
  return queue(stream, [=] { std::memcpy(to, from, size); });
}

} // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Result cuGetErrorName(int error, const char **name) { return *name = "MOCK_ERROR", error == 999 ? kInvalid : kSuccess; }
Result cuGetErrorString(int error, const char **text) { return *text = "the mock says no", kSuccess; }
int cuInit(unsigned) { return state().initResult; }
Result cuDeviceGetCount(int *count) { return *count = 2, kSuccess; }
Result cuDeviceGet(int *device, int ordinal) { return *device = 10 + ordinal, kSuccess; }
Result cuDeviceGetName(char *name, int size, int) { return std::strncpy(name, "Mock GPU", size), kSuccess; }

Result cuDeviceGetAttribute(int *value, int attribute, int device) {
  bool first = device == 10;
  const std::map<int, int> values = {
      {1, 1024}, {10, 32}, {16, 132}, {75, first ? 9 : 7}, {76, first ? 0 : 5}, {97, first ? 200'000 : 65'536}};
  return values.contains(attribute) ? (*value = values.at(attribute), kSuccess) : kInvalid;
}

Result cuDevicePrimaryCtxRetain(void **context, int) { return *context = &now, ++state().retainedContexts, kSuccess; }
Result cuCtxPushCurrent_v2(void *context) { return context ? (++state().currentContexts, kSuccess) : kInvalid; }
Result cuCtxPopCurrent_v2(void **) {
  return inContext([] { --state().currentContexts; });
}
Result cuCtxSynchronize() {
  return inContext([] {
    for (Stream *stream : streams)
      stream->run();
  });
}

Result cuMemGetInfo_v2(size_t *available, size_t *total) {
  return inContext([&] { *available = 1 << 19, *total = 1 << 20; });
}
Result cuMemAlloc_v2(void **address, size_t size) {
  size_t available = 1 << 20;
  for (auto [start, taken] : onCard)
    available -= taken;
  Result result = size > available ? kNoMemory : allocate(address, size);
  if (result == kSuccess)
    onCard[*address] = size;
  return result;
}
Result cuMemFree_v2(void *address) { return onCard.erase(address), release(address); }
Result cuMemHostAlloc(void **address, size_t size, unsigned flags) {
  return (flags & 2) != 0 ? allocate(address, size) : kInvalid;
}
Result cuMemHostGetDevicePointer_v2(void **address, void *host, unsigned) {
  return inContext([&] { *address = host; });
}
Result cuMemFreeHost(void *address) { return release(address); }
Result cuMemcpyHtoDAsync_v2(void *to, const void *from, size_t size, Stream *s) { return copy(to, from, size, s); }
Result cuMemcpyDtoHAsync_v2(void *to, const void *from, size_t size, Stream *s) { return copy(to, from, size, s); }
Result cuMemcpyDtoDAsync_v2(void *to, const void *from, size_t size, Stream *s) { return copy(to, from, size, s); }
Result cuMemsetD8Async(void *to, unsigned char value, size_t count, Stream *stream) {
  return queue(stream, [=] { std::memset(to, value, count); });
}
Result cuMemsetD32Async(void *to, unsigned value, size_t count, Stream *stream) {
  if (reinterpret_cast<uintptr_t>(to) % 4 != 0)
    return kInvalid;
  return queue(stream, [=] { std::fill_n(static_cast<unsigned *>(to), count, value); });
}

Result cuModuleLoadDataEx(int **module, const char *ptx, unsigned count, const int *options, void **values) {
  state().ptx = ptx;
  if (state().ptx.starts_with(".version"))
    return ++state().liveModules, create(module);
  if (count == 2 && options[0] == 5 && options[1] == 6)
    std::strncpy(static_cast<char *>(values[0]), "line 1: no .version", reinterpret_cast<uintptr_t>(values[1]));
  return kBadPtx;
}
Result cuModuleUnload(int *module) { return --state().liveModules, destroy(module); }
Result cuModuleGetFunction(void **function, int *module, const char *name) {
  return state().ptx.find(name) == std::string::npos ? kNotFound : inContext([&] { *function = module; });
}

Result cuFuncSetAttribute(void *function, int attribute, int value) {
  return function && attribute == 8 ? inContext([&] { state().sharedBytesAllowed = value; }) : kInvalid;
}

Result cuLaunchKernel(void *function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned x, unsigned y,
                      unsigned z, unsigned sharedBytes, Stream *stream, void **parameters, void **) {
  if (!function || gridX - 1 >= INT32_MAX || gridY - 1 >= 65535 || gridZ - 1 >= 65535 || x * y * z - 1 >= 1024 ||
      z > 64 || sharedBytes > state().sharedBytesAllowed)
    return kInvalid;
  mock::Launch launch{{gridX, gridY, gridZ}, {x, y, z}, sharedBytes};
  for (size_t index = 0; index < state().parameterCount; ++index)
    launch.parameters.push_back(*static_cast<uint64_t *>(parameters[index]));
  return queue(stream, [launch] { state().kernel(launch); });
}

Result cuStreamCreate(Stream **stream, unsigned) {
  Result result = create(stream);
  streams.insert(*stream);
  return result;
}
Result cuStreamDestroy_v2(Stream *stream) { return streams.erase(stream), destroy(stream); }
int cuStreamSynchronize(Stream *stream) {
  return state().synchronizeResult != 0 ? state().synchronizeResult : inContext([&] { stream->run(); });
}
Result cuStreamWaitEvent(Stream *stream, Event *event, unsigned) {
  return queue(stream, [event = *event] { event.wait(); });
}

Result cuEventCreate(Event **event, unsigned) { return create(event); }
Result cuEventDestroy_v2(Event *event) { return destroy(event); }
Result cuEventRecord(Event *event, Stream *stream) {
  event->stream = stream;
  return queue(stream, [time = event->time] { *time = now += 250; });
}
Result cuEventQuery(Event *event) { return *event->time == 0 ? kBusy : kSuccess; }
Result cuEventSynchronize(Event *event) {
  return inContext([&] { event->wait(); });
}
Result cuEventElapsedTime(float *milliseconds, Event *start, Event *end) {
  *milliseconds = *end->time - *start->time;
  return *start->time == 0 || *end->time == 0 ? kBusy : kSuccess;
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
