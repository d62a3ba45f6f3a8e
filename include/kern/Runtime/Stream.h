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
  Stream(const Stream &) = delete;
  Stream &operator=(const Stream &) = delete;
  ~Stream();

  /// False if nothing ran because the kernel is deferred.
  [[nodiscard]] bool launch(const std::shared_ptr<const Module> &module, size_t entryIndex,
                            std::span<const int64_t> extents, std::span<const kern_argument> arguments);
  void copyToDevice(void *destination, const void *source, size_t size);
  void copyToHost(void *destination, const void *source, size_t size);
  void queueCopyToDevice(void *destination, const void *source, size_t size);
  void queueCopyToHost(void *destination, const void *source, size_t size);
  void copyFrom(Stream &other, void *destination, const void *source, size_t size);
  void multiply(double alpha, const kern_view &a, const kern_view &b, double beta, const kern_view &c);
  void fill(void *destination, std::span<const uint8_t> pattern, size_t count);
  RecordedEvent record();
  void waitFor(const RecordedEvent &event);
  [[nodiscard]] void *native() const { return queue->native(); }
  void waitForNative(void *other);
  void signalNative(void *other);
  void synchronize();
  void interrupt() noexcept;
  void setPrinter(kern_printer function, void *context);

  /// Counts the pieces of work that it has queued on a device that runs them later.
  [[nodiscard]] uint64_t ticket() const { return queued; }
  /// Whether the work up to a ticket is known to have finished.
  [[nodiscard]] bool hasFinished(uint64_t ticket) const { return finished >= ticket; }
  /// Learns more of that, unless another thread has the stream. It waits for nothing.
  void poll();

  Device &device;
  const bool isDefault;

private:
  /// Memory that kernels write and the host reads.
  struct Report {
    std::unique_ptr<Memory> mapped;
    std::unique_ptr<Memory> apart; ///< What kernels write instead, unless Backend::mapsMemory.

    [[nodiscard]] uint64_t addressWord() const;
  };

  void bind(const Module &module, const Entry &entry, std::span<const int64_t> extents,
            std::span<const kern_argument> arguments);
  [[noreturn]] void abandonLaunch(uint64_t earlierLogWords);
  void countWork();
  void finish();
  Report makeReport(size_t size);
  void finishAndFetch();
  void finishAndReport(std::unique_lock<Lock> held);
  void clear(const Memory &memory, size_t size);

  Interruption interruption;
  /// Guards all below. A wait holds it too, so no kernel writes the record or the log while they are read.
  Lock lock;
  std::unique_ptr<Queue> queue;
  std::unique_ptr<Memory> status;
  Report errorRecord;
  Report log; ///< Empty until a kernel that prints is launched.
  ModuleSet launched;
  std::vector<uint64_t> registers; ///< A plan's, then one kernel's words.
  std::atomic<uint64_t> queued = 0;
  std::atomic<uint64_t> finished = 0;
  std::unique_ptr<Event> marker; ///< What `poll` looks at, with the ticket that it stands for.
  uint64_t markerTicket = 0;
  kern_printer printer = nullptr;
  void *printerContext = nullptr;
};

} // namespace kern::runtime
