// Devices, streams and modules as Python holds them, and each thread's `with` blocks. The GIL guards all of them.
#pragma once

#include "Support.h"

#include <memory>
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

/// A loaded artifact, of which only the first entry is launched.
struct Module {
  Module(Device &device, const nb::bytes &bytes);
  Module(const Module &) = delete;
  ~Module();

  Device &device;
  std::unique_ptr<kern_artifact, void (*)(kern_artifact *)> artifact{nullptr, kern_artifact_destroy};
  kern_module *handle = nullptr;
};

/// That of this thread's innermost `with` block, else the default one.
Device &currentDevice();

/// The Python object of the device's stream in this thread's innermost `with` block, or null.
PyObject *currentStream(const Device &device);

} // namespace kern::python
