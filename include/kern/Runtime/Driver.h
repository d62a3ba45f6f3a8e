// What a driver supplies. Arguments, plans, error records and printing are handled above it, once for all devices.
// Functions throw Error, and destructors never fail.
#pragma once

#include "kern/Runtime/Artifact.h"
#include "kern/Runtime/Interruption.h"
#include "kern/Runtime/MatrixProduct.h"

#include <memory>
#include <span>
#include <string>
#include <vector>

namespace kern::runtime {

/// Something that a driver made and that its destructor gives back.
class Resource {
public:
  Resource() = default;
  Resource(const Resource &) = delete;
  Resource &operator=(const Resource &) = delete;
  virtual ~Resource() = default;
};

enum class Placement : uint8_t {
  Device, ///< Where kernels reach it fastest. Not initialized.
  Mapped, ///< Where both kernels and the host reach it. Zeroed.
};

/// An allocation. Its destructor first waits for the device's queued work.
class Memory : public Resource {
public:
  void *address = nullptr; ///< For kernels.
  void *host = nullptr;    ///< For the host, if it is Placement::Mapped.
  bool zeroed = false;     ///< At first, though its placement may not promise that.
};

/// The kernels of one artifact, ready to run. It outlives the work that uses it.
class Code : public Resource {};

/// Its functions may be called by several threads at once.
class Event : public Resource {
public:
  [[nodiscard]] virtual bool done() const = 0;
  virtual void wait() const = 0;
  /// Both events are done, and belong to one device.
  [[nodiscard]] virtual double secondsSince(const Event &start) const = 0;
};

/// One launch of one kernel. Its pointers into host memory are good only during Queue::launch.
struct Dispatch {
  const Code &code;
  const Kernel &kernel;
  const int64_t *extents; ///< Kernel::rank of them, all positive, with a product that fits 63 bits.
  uint64_t *words;        ///< Kernel::wordCount of them.
  StreamStatus *status;   ///< On the device.
  size_t sharedBytes;     ///< For each group, within the target's limit.
  const Interruption &interruption;
};

/// Runs work in order. One thread at a time calls it, and no size or count is 0.
class Queue : public Resource {
public:
  virtual void launch(const Dispatch &dispatch) = 0;
  /// The host memory of a copy is in use until the queue has reached it, which needs no further call.
  virtual void copyToDevice(void *destination, const void *source, size_t size) = 0;
  virtual void copyToHost(void *destination, const void *source, size_t size) = 0;
  virtual void fill(void *destination, std::span<const uint8_t> pattern, size_t count) = 0;
  virtual std::unique_ptr<Event> record() = 0;
  /// `event` belongs to the same device.
  virtual void waitFor(const Event &event) = 0;
  virtual void finish() = 0;
  /// After `finish`, the text of a kernel's failure that no ErrorRecord could hold, once. It sets StreamStatus::failed.
  virtual std::string takeFailure() { return {}; }

  // Few drivers have these. Each gives false, and queues nothing, if it cannot do what is asked.

  /// In the order of both queues, which the caller holds. `other` may be of any device.
  virtual bool copyFrom(Queue &other, void *destination, const void *source, size_t size) { return false; }
  virtual bool multiply(const MatrixProduct &product) { return false; }
  /// runtime.h describes these three.
  [[nodiscard]] virtual void *native() const { return nullptr; }
  virtual bool waitForNative(void *stream) { return false; }
  virtual bool signalNative(void *stream) { return false; }
};

/// In bytes.
struct Capacity {
  uint64_t available;
  uint64_t total;
};

/// One device. Several threads may call it at once, and it is never destroyed once it is in use.
class Backend : public Resource {
public:
  /// `size` is not 0.
  virtual std::unique_ptr<Memory> allocate(size_t size, Placement placement) = 0;
  /// The artifact suits `target`.
  virtual std::unique_ptr<Code> load(const Artifact &artifact) = 0;
  virtual std::unique_ptr<Queue> createQueue() = 0;
  /// The host's, unless the device has memory of its own.
  virtual Capacity capacity();
  /// See kern_device_finish. A driver whose queues finish all work at once has nothing to do.
  virtual void finish() noexcept {}
  virtual bool holds(const void *address) { return false; }

  std::string model;
  TargetDescription target;
  unsigned computeUnits = 1;
  bool sharesHostMemory = false; ///< See kern_device_info.
  bool isGpu = false;            ///< Not the CPU, a software driver or an interpreter.
  bool mapsMemory = true;        ///< Else Placement::Mapped has no address for kernels, and serves for copies alone.
};

using Backends = std::vector<std::unique_ptr<Backend>>;

// Each driver's one entry point, for the table in Device.cpp. It gives at least one device, or throws the reason.
Backends findCpuDevices();
Backends findCudaDevices();
Backends findOpenCLDevices();
Backends findVulkanDevices();
Backends findDebugDevices();

/// A debug device for a target of that kind, such as "debug:sm_90".
std::unique_ptr<Backend> makeDebugDevice(TargetDescription target);

} // namespace kern::runtime
