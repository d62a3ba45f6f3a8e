// Finding devices by name, and loading artifacts on them.
#pragma once

#include "kern/Runtime/Driver.h"
#include "kern/Runtime/Lock.h"
#include "kern/Runtime/Pool.h"

#include <deque>

namespace kern::runtime {

class Stream;

/// Lives as long as the process.
class Device {
public:
  Device(const char *kind, std::string id, std::unique_ptr<Backend> backend);

  Stream &defaultStream();

  const std::string id;
  const std::unique_ptr<Backend> backend;
  const kern_device_info info;
  std::atomic<uint64_t> bufferBytes = 0; ///< The size of its live buffers, but for those of the pool.
  Pool pool{*backend};

private:
  Lock lock;
  std::atomic<Stream *> stream = nullptr;
};

/// Null past the last.
const char *knownKind(size_t index);

/// Never empty.
std::deque<Device> &devicesOfKind(std::string_view kind);

/// An empty name gives the default device.
Device &findDevice(std::string_view name);

/// An artifact loaded on a device.
class Module {
public:
  Module(Device &device, std::shared_ptr<const Artifact> artifact);

  Device &device;
  const std::shared_ptr<const Artifact> artifact;
  const std::unique_ptr<Code> code;
  /// See kTagWord.
  const uint64_t tag;
};

} // namespace kern::runtime
