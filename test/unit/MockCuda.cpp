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
struct Allocation {
  size_t size;
  int card;
};

std::map<char *, Allocation> onCard;
std::array<int, 2> contexts = {0, 1};
int currentCard = 0;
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
Result cuDriverGetVersion(int *version) { return *version = 13'000, kSuccess; }
Result cuDeviceGetCount(int *count) { return *count = 2, kSuccess; }
Result cuDeviceGet(int *device, int ordinal) { return *device = 10 + ordinal, kSuccess; }
Result cuDeviceGetName(char *name, int size, int) { return std::strncpy(name, "Mock GPU", size), kSuccess; }

Result cuDeviceGetAttribute(int *value, int attribute, int device) {
  bool first = device == 10;
  const std::map<int, int> values = {
      {1, 1024}, {10, 32}, {16, 132}, {75, first ? 9 : 7}, {76, first ? 0 : 5}, {97, first ? 200'000 : 65'536}};
  return values.contains(attribute) ? (*value = values.at(attribute), kSuccess) : kInvalid;
}

Result cuDevicePrimaryCtxRetain(void **context, int device) {
  return *context = &contexts.at(device - 10), ++state().retainedContexts, kSuccess;
}
Result cuCtxPushCurrent_v2(const int *context) {
  return context ? (currentCard = *context, ++state().currentContexts, kSuccess) : kInvalid;
}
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
    available -= taken.size;
  Result result = size > available ? kNoMemory : allocate(address, size);
  if (result == kSuccess)
    onCard[static_cast<char *>(*address)] = {size, currentCard};
  return result;
}
Result cuMemFree_v2(char *address) { return onCard.erase(address), release(address); }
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
Result cuMemcpyPeerAsync(void *to, void *toContext, const void *from, void *fromContext, size_t size, Stream *stream) {
  return toContext && fromContext && toContext != fromContext ? copy(to, from, size, stream) : kInvalid;
}
Result cuPointerGetAttribute(int *value, int attribute, char *address) {
  auto after = onCard.upper_bound(address);
  if (attribute != 9 || after == onCard.begin() || address >= std::prev(after)->first + std::prev(after)->second.size)
    return kInvalid;
  return *value = std::prev(after)->second.card, kSuccess;
}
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
  if (count >= 2 && options[0] == 5 && options[1] == 6)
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
/// The handle 1 names the legacy default stream.
static Stream *resolve(Stream *stream) {
  static Stream legacy;
  return reinterpret_cast<uintptr_t>(stream) == 1 ? *streams.insert(&legacy).first : stream;
}
Result cuStreamWaitEvent(Stream *stream, Event *event, unsigned) {
  return queue(resolve(stream), [event = *event] { event.wait(); });
}

Result cuEventCreate(Event **event, unsigned) { return create(event); }
Result cuEventDestroy_v2(Event *event) { return destroy(event); }
Result cuEventRecord(Event *event, Stream *stream) {
  event->stream = resolve(stream);
  return queue(event->stream, [time = event->time] { *time = now += 250; });
}
Result cuEventQuery(Event *event) { return *event->time == 0 ? kBusy : kSuccess; }
Result cuEventSynchronize(Event *event) {
  return inContext([&] { event->wait(); });
}
Result cuEventElapsedTime(float *milliseconds, Event *start, Event *end) {
  *milliseconds = *end->time - *start->time;
  return *start->time == 0 || *end->time == 0 ? kBusy : kSuccess;
}

// cuBLAS. The library of that name is empty, and links this one.

struct Blas {
  Stream *stream = nullptr;
  int mathMode = 0;
};

Result cublasCreate_v2(Blas **handle) { return ++state().blasHandlesMade, create(handle); }
Result cublasDestroy_v2(Blas *handle) { return destroy(handle); }
Result cublasSetStream_v2(Blas *handle, Stream *stream) { return handle->stream = stream, kSuccess; }
Result cublasSetMathMode(Blas *handle, int mode) { return handle->mathMode = mode, kSuccess; }
const char *cublasGetStatusString(int) { return "the mock says no"; }

/// Of f32 alone, at full precision.
int cublasGemmEx(Blas *handle, int turnsA, int turnsB, int m, int n, int k, const float *alpha, const float *a,
                 int typeA, int stepA, const float *b, int typeB, int stepB, const float *beta, float *c, int typeC,
                 int stepC, int compute, int algorithm) {
  constexpr int kInvalidValue = 7;
  constexpr int kNotSupported = 15;
  if (typeA != 0 || typeB != 0 || typeC != 0)
    return kNotSupported;
  if (compute != 68 || algorithm != -1 || handle->mathMode != 16 || stepA < (turnsA != 0 ? k : m) ||
      stepB < (turnsB != 0 ? n : k) || stepC < m)
    return kInvalidValue;
  return queue(handle->stream, [=, scale = *alpha, keep = *beta] {
    for (int row = 0; row < m; ++row)
      for (int column = 0; column < n; ++column) {
        float sum = 0;
        for (int inner = 0; inner < k; ++inner)
          sum += a[turnsA != 0 ? row * stepA + inner : inner * stepA + row] *
                 b[turnsB != 0 ? inner * stepB + column : column * stepB + inner];
        float &result = c[column * stepC + row];
        result = scale * sum + (keep == 0 ? 0 : keep * result);
      }
  });
}

} // extern "C"
// NOLINTEND(readability-identifier-naming)
