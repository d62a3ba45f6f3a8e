// Calling NVIDIA's libraries in a card's primary context.
#pragma once

#include "CudaApi.h"
#include "kern/Runtime/Error.h"
#include "kern/Runtime/Lock.h"

#include <mutex>

namespace kern::runtime::cuda {

/// One card. Its context is made at first use, since that takes long and holds memory on the card.
class Card {
public:
  Card(const Api &api, DeviceHandle device) : api(api), device(device) {}

  /// Calls `body` with the context current, and throws if the result is an error.
  template <typename Body>
  void call(const char *action, const Body &body) {
    if (generation != forkGeneration())
      fail(KERN_ERROR_DEVICE, "CUDA does not work in a child of fork once the parent has used it; start a new process");
    api.check(tryCall(body), action);
  }

  /// Waits for every stream of the context, if there is one.
  void finish() noexcept {
    if (context)
      release(api.cuCtxSynchronize);
  }

  /// For destructors, which can do nothing about an error.
  template <typename Body>
  void release(const Body &body) noexcept {
    if (generation == forkGeneration())
      tryCall(body);
  }

  /// Null before the first call.
  [[nodiscard]] ContextHandle handle() const { return context; }

  const Api api;

private:
  template <typename Body>
  Result tryCall(const Body &body) {
    Result result = context ? kSuccess : retain();
    if (result == kSuccess)
      result = api.cuCtxPushCurrent(context);
    if (result != kSuccess)
      return result;
    struct Pop {
      const Api &api;
      ~Pop() {
        ContextHandle popped = nullptr;
        api.cuCtxPopCurrent(&popped);
      }
    } pop{api};
    return body();
  }

  Result retain() {
    std::scoped_lock held(lock);
    ContextHandle retained = context;
    Result result = retained ? kSuccess : api.cuDevicePrimaryCtxRetain(&retained, device);
    if (result == kSuccess)
      context = retained;
    return result;
  }

  DeviceHandle device;
  uint32_t generation = forkGeneration();
  Lock lock;
  std::atomic<ContextHandle> context = nullptr;
};

/// A handle, with the function of the API that destroys it.
template <typename Handle, Result (*Api::*Destroy)(Handle)>
struct Owned {
  explicit Owned(Card &card) : card(card) {}
  Owned(const Owned &) = delete;
  Owned &operator=(const Owned &) = delete;
  ~Owned() {
    if (handle)
      card.release([&] { return (card.api.*Destroy)(handle); });
  }

  Card &card;
  Handle handle{};
};

} // namespace kern::runtime::cuda
