// One OpenCL device, with its context and the queues that are in it.
#pragma once

#include "OpenCLApi.h"
#include "kern/Runtime/Lock.h"

#include <array>
#include <cstdint>
#include <vector>

namespace kern::runtime::opencl {

/// What the driver needs to know of a device beside its target.
struct Properties {
  cl_platform_id platform = nullptr;
  cl_device_id device = nullptr;
  bool isCpu = false;
  std::array<uint64_t, 3> maxGroupShape{};
  uint64_t memoryBytes = 0;
  uint64_t maxBufferBytes = 0;
  /// The options that select its latest OpenCL C, if that is later than 1.2.
  std::string laterLanguage;
  decltype(Api::clCreateProgramWithIL) createFromSpirv = nullptr;
};

class CommandQueue;

/// The context is made at first use, since that takes long and holds memory on a GPU.
class Context {
public:
  Context(const Api &api, Properties properties) : properties(std::move(properties)), functions(api) {}

  /// Throws in a child of fork, where the driver's threads are gone.
  const Api &api() const;
  cl_context handle();

  /// Null in a child of fork. For destructors, which can do nothing about an error.
  [[nodiscard]] const Api *apiIfUsable() const { return generation == forkGeneration() ? &functions : nullptr; }

  /// For work that belongs to no stream. Its users wait for their commands.
  cl_command_queue ownQueue();

  /// Waits for the work that any stream has queued so far.
  void drain() noexcept;

  const Properties properties;
  std::atomic<uint64_t> bufferBytes = 0;

private:
  friend CommandQueue;

  const Api functions;
  const uint32_t generation = forkGeneration();
  Lock lock; ///< Guards all below.
  cl_context context = nullptr;
  cl_command_queue queue = nullptr;
  std::vector<CommandQueue *> streams;
};

/// A handle, with the function of the API that releases it.
template <typename Handle, auto Release>
struct Owned {
  explicit Owned(Context &context) : context(context) {}
  Owned(const Owned &) = delete;
  Owned &operator=(const Owned &) = delete;
  ~Owned() {
    if (const Api *api = context.apiIfUsable(); api && handle)
      (api->*Release)(handle);
  }

  Context &context;
  Handle handle = nullptr;
};

using OwnedBuffer = Owned<cl_mem, &Api::clReleaseMemObject>;

/// The in-order queue of a stream, which Context::drain waits for. So does `exit`.
class CommandQueue : public Owned<cl_command_queue, &Api::clReleaseCommandQueue> {
public:
  explicit CommandQueue(Context &context);
  ~CommandQueue();

  /// Starts what has been enqueued, which a driver may otherwise hold back for ever.
  void flush();
  void finish();

private:
  friend Context;

  std::atomic<bool> isBusy = false;
};

} // namespace kern::runtime::opencl
