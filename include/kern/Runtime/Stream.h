// A driver's queue, with the error record and the print log of its kernels. Any thread may call it.
#pragma once

#include "kern/Runtime/Reports.h"

#include <mutex>

namespace kern::runtime {

struct RecordedEvent {
  Device &device;
  std::unique_ptr<Event> event;

  /// Waits for both.
  [[nodiscard]] double secondsSince(const RecordedEvent &start) const;
};

/// runtime.h describes each function.
class Stream {
public:
  explicit Stream(Device &device, bool isDefault = false);

  /// False if nothing ran because the kernel is deferred.
  [[nodiscard]] bool launch(const std::shared_ptr<const Module> &module, size_t entryIndex,
                            std::span<const int64_t> extents, std::span<const kern_argument> arguments);
  void copyToDevice(void *destination, const void *source, size_t size);
  void copyToHost(void *destination, const void *source, size_t size);
  void fill(void *destination, std::span<const uint8_t> pattern, size_t count);
  RecordedEvent record();
  void waitFor(const RecordedEvent &event);
  void synchronize();
  void setPrinter(kern_printer function, void *context);

  Device &device;
  const bool isDefault;

private:
  void finishAndReport(std::unique_lock<Lock> held);
  void clearStatus();

  /// Guards all below. A wait holds it too, so no kernel writes the record or the log while they are read.
  Lock lock;
  std::unique_ptr<Queue> queue;
  std::unique_ptr<Memory> status;
  std::unique_ptr<Memory> errorRecord;
  std::unique_ptr<Memory> log; ///< Null until a kernel that prints is launched.
  ModuleSet launched;
  std::vector<uint64_t> scratch; ///< A plan's registers, then one kernel's words.
  kern_printer printer = nullptr;
  void *printerContext = nullptr;
};

} // namespace kern::runtime
