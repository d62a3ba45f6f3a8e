// Queues work, and at each wait collects what the kernels reported.
#include "kern/Runtime/Stream.h"

#include "kern/Runtime/Error.h"
#include "kern/Runtime/Numbers.h"
#include "kern/Runtime/Plan.h"

#include <algorithm>
#include <cstdio>

namespace kern::runtime {
namespace {

uint64_t addressWord(const std::unique_ptr<Memory> &memory) {
  return memory ? reinterpret_cast<uintptr_t>(memory->address) : 0;
}

void printToStdout(const char *text, size_t size, void *) {
  std::fwrite(text, 1, size, stdout);
  std::fflush(stdout);
}

} // namespace

double RecordedEvent::secondsSince(const RecordedEvent &start) const {
  if (&start.device != &device)
    fail(KERN_ERROR_DEVICE, "cannot time from an event of ", start.device.id, " to one of ", device.id);
  start.event->wait();
  event->wait();
  return event->secondsSince(*start.event);
}

Stream::Stream(Device &device, bool isDefault)
    : device(device), isDefault(isDefault), queue(device.backend->createQueue()),
      status(device.backend->allocate(sizeof(StreamStatus), Placement::Device)),
      errorRecord(device.backend->allocate(sizeof(ErrorRecord), Placement::Mapped)) {
  clearStatus();
}

void Stream::clearStatus() {
  const uint8_t zero = 0;
  queue->fill(status->address, {&zero, 1}, sizeof(StreamStatus));
}

bool Stream::launch(const std::shared_ptr<const Module> &module, size_t entryIndex, std::span<const int64_t> extents,
                    std::span<const kern_argument> arguments) {
  if (&module->device != &device)
    fail(KERN_ERROR_LAUNCH, "the module is loaded on ", module->device.id, ", but the stream is on ", device.id);
  std::span<const Entry> entries = module->artifact->entries();
  if (entryIndex >= entries.size())
    fail(KERN_ERROR_LAUNCH, "there is no entry ", entryIndex, "; the artifact has ", entries.size());
  const Entry &entry = entries[entryIndex];

  std::scoped_lock held(lock);
  DefaultFloatMode mode;
  scratch.assign(entry.registerCount + entry.maxWordCount, 0);
  uint64_t *registers = scratch.data();
  bindArguments(entry, extents, arguments, registers);
  if (entry.prints && !log)
    log = device.backend->allocate(sizeof(PrintLog), Placement::Mapped);
  registers[kStatusWord] = addressWord(status);
  registers[kRecordWord] = addressWord(errorRecord);
  registers[kLogWord] = addressWord(log);
  registers[kTagWord] = module->tag;
  launched.insert(module);
  PlanWalk walk{.entry = entry,
                .code = *module->code,
                .target = device.backend->target,
                .queue = *queue,
                .status = static_cast<StreamStatus *>(status->address),
                .registers = registers,
                .words = registers + entry.registerCount};
  return walk.run(entry.steps);
}

void Stream::copyToDevice(void *destination, const void *source, size_t size) {
  if (size == 0)
    return;
  std::scoped_lock held(lock);
  queue->copyToDevice(destination, source, size);
  queue->finish();
}

void Stream::copyToHost(void *destination, const void *source, size_t size) {
  std::unique_lock held(lock);
  if (size != 0)
    queue->copyToHost(destination, source, size);
  finishAndReport(std::move(held));
}

void Stream::fill(void *destination, std::span<const uint8_t> pattern, size_t count) {
  if (pattern.empty() || count == 0)
    return;
  if (count > PTRDIFF_MAX / pattern.size())
    fail(KERN_ERROR_LAUNCH, "cannot fill ", count, " elements of ", pattern.size(), " bytes: no memory is that large");
  if (std::ranges::all_of(pattern, [&](uint8_t byte) { return byte == pattern[0]; })) {
    count *= pattern.size();
    pattern = pattern.first(1);
  }
  std::scoped_lock held(lock);
  queue->fill(destination, pattern, count);
}

RecordedEvent Stream::record() {
  std::scoped_lock held(lock);
  return {device, queue->record()};
}

void Stream::waitFor(const RecordedEvent &event) {
  if (&event.device != &device)
    return event.event->wait();
  std::scoped_lock held(lock);
  queue->waitFor(*event.event);
}

void Stream::synchronize() { finishAndReport(std::unique_lock(lock)); }

void Stream::finishAndReport(std::unique_lock<Lock> held) {
  queue->finish();
  std::string lines = log ? drainLog(*static_cast<PrintLog *>(log->host), launched) : "";
  std::string failure = queue->takeFailure();
  if (auto &record = *static_cast<ErrorRecord *>(errorRecord->host); record.site != 0) {
    failure = describeFailure(record, launched);
    record = {};
  }
  if (!lines.empty() || !failure.empty())
    clearStatus();
  launched.clear();
  kern_printer print = printer ? printer : printToStdout;
  void *context = printerContext;

  // The printer may call back in, or need a lock such as Python's that a thread waiting for ours holds.
  held.unlock();
  if (!lines.empty())
    print(lines.data(), lines.size(), context);
  if (!failure.empty())
    fail(KERN_ERROR_KERNEL, failure);
}

void Stream::setPrinter(kern_printer function, void *context) {
  std::scoped_lock held(lock);
  printer = function;
  printerContext = context;
}

} // namespace kern::runtime
