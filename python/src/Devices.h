// Devices, streams and modules as Python holds them, and each thread's `with` blocks. The GIL guards all of them.
#pragma once

#include "Support.h"

#include <memory>
#include <utility>
#include <vector>

namespace kern::python {

/// Python makes one for each device, and keeps it for good.
class Device {
public:
  Device(const std::string &id, bool sharesHostMemory);

  kern_stream *defaultStream();
  [[nodiscard]] bool hasDefaultStream() const { return sharedStream; }
  [[nodiscard]] kern_stream *createStream() const;

  /// A stream that only the caller uses until it gives it back, so that no other thread's wait can take its failure.
  kern_stream *borrowStream();
  void returnStream(kern_stream *stream) { spareStreams.push_back(stream); }

  kern_device *const handle;
  const kern_device_info &info;
  const bool sharesHostMemory;

private:
  kern_stream *sharedStream = nullptr;
  std::vector<kern_stream *> spareStreams;
};

struct Stream {
  Stream(Device &device, bool isDefault);
  Stream(const Stream &) = delete;
  ~Stream();

  Device &device;
  kern_stream *const handle;
};

struct Event {
  Event() = default;
  explicit Event(const Stream &stream);
  Event(Event &&other) noexcept : handle(std::exchange(other.handle, nullptr)) {}
  ~Event() { kern_event_destroy(handle); }

  kern_event *handle = nullptr;
};

/// One entry of a loaded artifact.
struct Module {
  using Artifact = std::unique_ptr<kern_artifact, void (*)(kern_artifact *)>;

  Module(Device &device, const nb::bytes &bytes, size_t entry);
  Module(const Module &) = delete;
  ~Module();

  [[nodiscard]] const kern_entry_info &info() const { return *kern_artifact_entry(artifact.get(), entry); }

  Device &device;
  Artifact artifact;
  size_t entry;
  kern_module *handle = nullptr;
};

/// That of this thread's innermost `with` block, else the default one.
Device &currentDevice();

/// The Python object of the device's stream in this thread's innermost `with` block, or null.
PyObject *currentStream(const Device &device);

} // namespace kern::python
