#include "OpenCLQueue.h"

#include "OpenCLCode.h"
#include "OpenCLMemory.h"
#include "Tiling.h"
#include "kern/Runtime/Error.h"

#include <mutex>

namespace kern::runtime::opencl {
namespace {

/// A fill of one word. Intel's GPU driver may time a true marker before the work ahead of it has finished.
class Marker : public Event {
public:
  /// `target` is the stream's own, and gets its buffer at the first event.
  Marker(CommandQueue &queue, OwnedBuffer &target) : event(queue.context) {
    const cl_uint zero = 0;
    cl_int result = CL_SUCCESS;
    if (!target.handle)
      target.handle = api().clCreateBuffer(queue.context.handle(), CL_MEM_READ_WRITE, sizeof(zero), nullptr, &result);
    if (result == CL_SUCCESS)
      result = api().clEnqueueFillBuffer(queue.handle, target.handle, &zero, sizeof(zero), 0, sizeof(zero), 0, nullptr,
                                         &event.handle);
    check(result, "record an event");
    queue.flush();
  }

  [[nodiscard]] bool done() const override {
    cl_int status = CL_COMPLETE;
    check(api().clGetEventInfo(event.handle, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof(status), &status, nullptr),
          "query an event");
    check(std::min(status, CL_SUCCESS), "finish the work before an event");
    // The status alone does not make that work's writes visible to other streams.
    if (status == CL_COMPLETE)
      wait();
    return status == CL_COMPLETE;
  }
  void wait() const override { check(api().clWaitForEvents(1, &event.handle), "wait for an event"); }
  [[nodiscard]] double secondsSince(const Event &start) const override {
    return static_cast<double>(static_cast<int64_t>(nanoseconds() - static_cast<const Marker &>(start).nanoseconds())) /
           1e9;
  }

  Owned<cl_event, &Api::clReleaseEvent> event;

private:
  [[nodiscard]] const Api &api() const { return event.context.api(); }
  [[nodiscard]] cl_ulong nanoseconds() const {
    cl_ulong time = 0;
    check(api().clGetEventProfilingInfo(event.handle, CL_PROFILING_COMMAND_END, sizeof(time), &time, nullptr),
          "time an event");
    return time;
  }
};

/// OpenCL states no limit but that of the device's size_t. These keep to NVIDIA's, to 31 bits for the threads along an
/// axis, and to 31 bits for the groups in all, which PoCL counts in 32.
Size limitGrid(const Dispatch &dispatch) {
  Size grid = {(1 << 21) - 1, 65535, 65535};
  uint64_t left = INT32_MAX;
  for (size_t axis = 0; axis < dispatch.kernel.rank; ++axis) {
    grid[axis] = std::min({grid[axis], left, static_cast<uint64_t>(dispatch.extents[dispatch.kernel.rank - 1 - axis])});
    left /= grid[axis];
  }
  return grid;
}

class StreamQueue : public Queue {
public:
  explicit StreamQueue(Context &context) : context(context), markerTarget(context), queue(context) {}

  void launch(const Dispatch &dispatch) override {
    const Kernel &kernel = dispatch.kernel;
    const BuiltKernel &built = static_cast<const Program &>(dispatch.code).find(kernel);
    Tiling tiling(dispatch, {.threads = built.maxGroupSize,
                             .group = context.properties.maxGroupShape,
                             .grid = limitGrid(dispatch),
                             .compilesEachShape = context.properties.isCpu});
    size_t boxWords = size_t{2} * kernel.rank;
    words.assign(boxWords, 0);
    words.insert(words.end(), dispatch.words, dispatch.words + kernel.wordCount);
    buffers.clear();
    for (uint32_t root : kernel.roots) {
      uint64_t &word = words[boxWords + root];
      Place place = word == 0 ? Place() : locate(context, word, 0);
      buffers.push_back(place.buffer);
      word = place.offset;
    }
    tiling.forEachGrid(words.data(), [&](const Size &grid) {
      launchGrid(dispatch, built, grid, tiling.group);
      queue.flush();
    });
  }

  void copyToDevice(void *destination, const void *source, size_t size) override {
    Place place = locate(context, std::bit_cast<uint64_t>(destination), size);
    checkCopy(context.api().clEnqueueWriteBuffer(queue.handle, place.buffer, CL_FALSE, place.offset, size, source, 0,
                                                 nullptr, nullptr),
              "copy to the device");
  }

  void copyToHost(void *destination, const void *source, size_t size) override {
    Place place = locate(context, std::bit_cast<uint64_t>(source), size);
    checkCopy(context.api().clEnqueueReadBuffer(queue.handle, place.buffer, CL_FALSE, place.offset, size, destination,
                                                0, nullptr, nullptr),
              "copy to the host");
  }

  void fill(void *destination, std::span<const uint8_t> pattern, size_t count) override {
    constexpr size_t kLongestPattern = 128;
    constexpr size_t kLongestFill = INT32_MAX; // NVIDIA's driver hangs or fails on more bytes.
    size_t size = pattern.size() * count;
    Place place = locate(context, std::bit_cast<uint64_t>(destination), size);
    if (std::has_single_bit(pattern.size()) && pattern.size() <= kLongestPattern &&
        place.offset % pattern.size() == 0 && size <= kLongestFill)
      check(context.api().clEnqueueFillBuffer(queue.handle, place.buffer, pattern.data(), pattern.size(), place.offset,
                                              size, 0, nullptr, nullptr),
            "fill memory");
    else
      fillByDoubling(place, pattern, size);
    queue.flush();
  }

  std::unique_ptr<Event> record() override { return std::make_unique<Marker>(queue, markerTarget); }

  void waitFor(const Event &event) override {
    check(context.api().clEnqueueBarrierWithWaitList(queue.handle, 1, &static_cast<const Marker &>(event).event.handle,
                                                     nullptr),
          "make a stream wait");
    queue.flush();
  }

  void finish() override { queue.finish(); }

private:
  /// Launch.h gives the order of the arguments.
  void launchGrid(const Dispatch &dispatch, const BuiltKernel &built, const Size &grid, const Size &group) {
    const Api &api = context.api();
    const Kernel &kernel = dispatch.kernel;
    OwnedBuffer packed(context);
    if (buffers.size() + words.size() + (kernel.hasGroups ? 1 : 0) > kMaxOpenCLParameters)
      upload(packed, std::as_bytes(std::span(words)));

    std::scoped_lock held(built.lock);
    cl_uint position = 0;
    auto pass = [&](size_t size, const void *value) {
      check(api.clSetKernelArg(built.handle, position++, size, value), "pass an argument to a kernel");
    };
    for (const cl_mem &buffer : buffers)
      pass(sizeof(cl_mem), static_cast<const void *>(&buffer));
    if (packed.handle)
      pass(sizeof(cl_mem), static_cast<const void *>(&packed.handle));
    for (size_t word = 0; word < words.size() && !packed.handle; ++word)
      pass(sizeof(cl_ulong), &words[word]);
    if (kernel.hasGroups) // OpenCL refuses a size of 0.
      pass(std::max(dispatch.sharedBytes, sizeof(cl_uint4)), nullptr);

    Size threads = {grid[0] * group[0], grid[1] * group[1], grid[2] * group[2]};
    cl_int result = api.clEnqueueNDRangeKernel(queue.handle, built.handle, 3, nullptr, threads.data(), group.data(), 0,
                                               nullptr, nullptr);
    // Drivers may run larger groups than they say, so an explicit one is tried before it is refused.
    if ((result == CL_INVALID_WORK_GROUP_SIZE || result == CL_OUT_OF_RESOURCES) && group[0] > built.maxGroupSize)
      fail(KERN_ERROR_LAUNCH, "the kernel has groups of ", group[0], " threads, but the device allows it ",
           built.maxGroupSize);
    check(result, "launch a kernel");
  }

  /// A caller that sees an error does not wait, and may free the host memory of an earlier copy.
  void checkCopy(cl_int result, std::string_view action) {
    if (result != CL_SUCCESS)
      context.api().clFinish(queue.handle);
    check(result, action);
    queue.flush();
  }

  void fillByDoubling(Place place, std::span<const uint8_t> pattern, size_t size) {
    auto copy = [&](cl_mem source, size_t from, size_t to, size_t bytes) {
      check(context.api().clEnqueueCopyBuffer(queue.handle, source, place.buffer, from, place.offset + to, bytes, 0,
                                              nullptr, nullptr),
            "fill memory");
    };
    OwnedBuffer first(context);
    upload(first, std::as_bytes(pattern));
    copy(first.handle, 0, 0, pattern.size());
    for (size_t done = pattern.size(); done < size; done *= 2)
      copy(place.buffer, place.offset, done, std::min(done, size - done));
  }

  Context &context;
  OwnedBuffer markerTarget;
  CommandQueue queue;
  std::vector<cl_mem> buffers; ///< Of the roots of a launch.
  std::vector<uint64_t> words; ///< Its box and words, with an offset for each root.
};

} // namespace

std::unique_ptr<Queue> createQueue(Context &context) { return std::make_unique<StreamQueue>(context); }

} // namespace kern::runtime::opencl
