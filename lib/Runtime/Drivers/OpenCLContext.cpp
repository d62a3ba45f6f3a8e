#include "OpenCLContext.h"

#include "kern/Runtime/Error.h"

#include <cstdlib>
#include <mutex>
#include <unistd.h>

namespace kern::runtime::opencl {
namespace {

constinit Lock contextsLock;
/// Those that are in use. Never freed.
constinit std::vector<Context *> *contexts = nullptr;

/// PoCL compiles and runs kernels on its own threads, which crash if `exit` destroys its compiler's globals under them.
void drainContexts() {
  std::scoped_lock held(contextsLock);
  for (size_t next = 0; contexts && next < contexts->size(); ++next)
    (*contexts)[next]->drain();
}

void drainAtExit(Context &context) {
  std::scoped_lock held(contextsLock);
  if (!contexts) {
    contexts = new std::vector<Context *>();
    std::atexit(drainContexts);
  }
  contexts->push_back(&context);
}

/// Globals that the driver makes later are destroyed before that handler runs. The main thread's own go before them
/// all. This runs as the library is loaded, and again with each flush in case another thread loaded it.
[[gnu::constructor]] void drainBeforeGlobalsGo() {
  struct Guard {
    ~Guard() {
      if (gettid() == getpid())
        drainContexts();
    }
  };
  thread_local Guard guard;
}

} // namespace

const Api &Context::api() const {
  if (!apiIfUsable())
    fail(KERN_ERROR_DEVICE, "OpenCL does not work in a child of fork once the parent has used it; start a new process");
  return functions;
}

cl_context Context::handle() {
  const Api &cl = api();
  std::unique_lock held(lock);
  if (context)
    return context;
  std::array<cl_context_properties, 3> settings = {CL_CONTEXT_PLATFORM,
                                                   reinterpret_cast<cl_context_properties>(properties.platform), 0};
  cl_int result = CL_SUCCESS;
  context = cl.clCreateContext(settings.data(), 1, &properties.device, nullptr, nullptr, &result);
  check(result, "create a context");
  held.unlock();
  drainAtExit(*this);
  return context;
}

cl_command_queue Context::ownQueue() {
  cl_context made = handle();
  std::scoped_lock held(lock);
  cl_int result = CL_SUCCESS;
  if (!queue)
    queue = functions.clCreateCommandQueue(made, properties.device, 0, &result);
  check(result, "create a queue");
  return queue;
}

// Markers, since clFinish may go on waiting for as long as another thread adds to the queue.
void Context::drain() noexcept {
  if (!apiIfUsable())
    return;
  std::vector<cl_event> ends;
  {
    std::scoped_lock held(lock);
    for (CommandQueue *stream : streams) {
      cl_event end = nullptr;
      if (stream->isBusy && functions.clEnqueueMarkerWithWaitList(stream->handle, 0, nullptr, &end) == CL_SUCCESS)
        ends.push_back(end);
    }
  }
  for (cl_event end : ends) {
    functions.clWaitForEvents(1, &end);
    functions.clReleaseEvent(end);
  }
}

CommandQueue::CommandQueue(Context &context) : Owned(context) {
  cl_int result = CL_SUCCESS;
  handle = context.api().clCreateCommandQueue(context.handle(), context.properties.device, CL_QUEUE_PROFILING_ENABLE,
                                              &result);
  check(result, "create a stream");
  std::scoped_lock held(context.lock);
  context.streams.push_back(this);
}

CommandQueue::~CommandQueue() {
  if (const Api *api = context.apiIfUsable())
    api->clFinish(handle);
  std::scoped_lock held(context.lock);
  std::erase(context.streams, this);
}

void CommandQueue::flush() {
  isBusy = true;
  drainBeforeGlobalsGo();
  check(context.api().clFlush(handle), "start a stream's work");
}

void CommandQueue::finish() {
  check(context.api().clFinish(handle), "finish a stream's work");
  isBusy = false;
}

} // namespace kern::runtime::opencl
