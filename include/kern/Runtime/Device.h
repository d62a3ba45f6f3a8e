// Finding devices by name, and loading artifacts on them.
#pragma once

#include "kern/Runtime/Driver.h"
#include "kern/Runtime/Lock.h"
#include "kern/Runtime/Pool.h"

#include <deque>
#include <map>

namespace kern::runtime {

class Module;
class Stream;

/// Lives as long as the process.
class Device {
public:
  Device(const char *kind, std::string id, std::unique_ptr<Backend> backend);

  Stream &defaultStream();

  /// Gives the module that an equal artifact already has here, if there is one.
  std::shared_ptr<const Module> load(const std::shared_ptr<const Artifact> &artifact);

  const std::string id;
  const std::unique_ptr<Backend> backend;
  const kern_device_info info;
  std::atomic<uint64_t> bufferBytes = 0; ///< The size of its live buffers, but for those of the pool.
  Pool pool{*backend};

private:
  Lock lock;
  std::atomic<Stream *> stream = nullptr;
  std::map<uint64_t, std::weak_ptr<const Module>> modules; ///< By checksum.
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
