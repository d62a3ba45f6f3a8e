// Queues work, and at each wait collects what the kernels reported.
#include "kern/Runtime/Stream.h"

#include "kern/Runtime/Error.h"
#include "kern/Runtime/Numbers.h"
#include "kern/Runtime/Plan.h"

#include <algorithm>
#include <cstdio>

namespace kern::runtime {
namespace {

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
      status(device.pool.allocateApart(sizeof(StreamStatus))), errorRecord(makeReport(sizeof(ErrorRecord))) {
  clear(*status, sizeof(StreamStatus));
  device.pool.enlist(*this);
}

Stream::~Stream() { device.pool.forget(*this); }

void Stream::countWork() {
  if (!device.backend->sharesHostMemory)
    queued.store(queued.load(std::memory_order_relaxed) + 1, std::memory_order_release);
}

void Stream::finish() {
  queue->finish();
  finished.store(queued.load(std::memory_order_relaxed), std::memory_order_release);
}

void Stream::poll() {
  std::unique_lock held(lock, std::try_to_lock);
  if (!held)
    return;
  if (!marker) {
    marker = queue->record();
    markerTicket = queued;
  }
  if (marker->done()) {
    finished = std::max<uint64_t>(finished, markerTicket);
    marker.reset();
  }
}

void Stream::clear(const Memory &memory, size_t size) {
  const uint8_t zero = 0;
  queue->fill(memory.address, {&zero, 1}, size);
}

Stream::Report Stream::makeReport(size_t size) {
  Report report{.mapped = device.pool.allocateApart(size, Placement::Mapped)};
  if (!device.backend->mapsMemory) {
    report.apart = device.pool.allocateApart(size);
    clear(*report.apart, size);
  }
  return report;
}

uint64_t Stream::Report::addressWord() const {
  return mapped ? reinterpret_cast<uintptr_t>((apart ? apart : mapped)->address) : 0;
}

void Stream::bind(const Module &module, const Entry &entry, std::span<const int64_t> extents,
                  std::span<const kern_argument> arguments) {
  registers.assign(entry.registerCount + entry.maxWordCount, 0);
  bindArguments(entry, extents, arguments, registers.data());
  if (entry.prints && !log.mapped)
    log = makeReport(sizeof(PrintLog));
  registers[kStatusWord] = reinterpret_cast<uintptr_t>(status->address);
  registers[kRecordWord] = errorRecord.addressWord();
  registers[kLogWord] = log.addressWord();
  registers[kTagWord] = module.tag;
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
  interruption.isRequested.store(false, std::memory_order_relaxed);
  DefaultFloatMode mode;
  bind(*module, entry, extents, arguments);
  Pool::Lease scratch;
  if (entry.isRehearsed) {
    std::optional<size_t> bytes = PlanWalk(*module, entry, registers.data(), interruption).rehearse();
    if (interruption.isRequested.load(std::memory_order_relaxed))
      fail(KERN_INTERRUPTED, "the launch was interrupted");
    if (!bytes)
      return false;
    if (*bytes != 0)
      scratch = device.pool.take(*bytes, *this, Pool::Users::ThisStream);
    bind(*module, entry, extents, arguments);
  }
  launched.insert(module);
  countWork();
  auto *state = static_cast<StreamStatus *>(status->address);
  uint64_t earlierLogWords = device.backend->sharesHostMemory ? state->logWords : 0;
  bool ran = PlanWalk(*module, entry, registers.data(), interruption).run(*queue, state, scratch.bytes());
  if (interruption.isRequested.load(std::memory_order_relaxed))
    abandonLaunch(earlierLogWords);
  return ran;
}

/// A thread may have been stopped half way through a line or a report, so the lines of the launch are dropped.
void Stream::abandonLaunch(uint64_t earlierLogWords) {
  auto &state = *static_cast<StreamStatus *>(status->address);
  if (log.mapped) {
    auto &lines = *static_cast<PrintLog *>(log.mapped->host);
    std::fill(lines.words + std::min(earlierLogWords, kLogCapacity),
              lines.words + std::min(state.logWords, kLogCapacity), 0);
    lines.overflowed = earlierLogWords > kLogCapacity;
  }
  state.logWords = earlierLogWords;
  if (static_cast<ErrorRecord *>(errorRecord.mapped->host)->site == 0)
    state.failed = 0;
  fail(KERN_INTERRUPTED, "the launch was interrupted");
}

void Stream::copyToDevice(void *destination, const void *source, size_t size) {
  if (size == 0)
    return;
  std::scoped_lock held(lock);
  queue->copyToDevice(destination, source, size);
  finish();
}

void Stream::copyToHost(void *destination, const void *source, size_t size) {
  std::unique_lock held(lock);
  if (size != 0)
    queue->copyToHost(destination, source, size);
  finishAndReport(std::move(held));
}

void Stream::queueCopyToDevice(void *destination, const void *source, size_t size) {
  if (size == 0)
    return;
  std::scoped_lock held(lock);
  countWork();
  queue->copyToDevice(destination, source, size);
}

void Stream::queueCopyToHost(void *destination, const void *source, size_t size) {
  if (size == 0)
    return;
  std::scoped_lock held(lock);
  countWork();
  queue->copyToHost(destination, source, size);
}

void Stream::copyFrom(Stream &other, void *destination, const void *source, size_t size) {
  if (size == 0)
    return;
  {
    std::unique_lock first(std::min(this, &other, std::less())->lock);
    std::unique_lock second(std::max(this, &other, std::less())->lock, std::defer_lock);
    if (this != &other)
      second.lock();
    countWork();
    other.countWork();
    if (queue->copyFrom(*other.queue, destination, source, size))
      return;
  }
  constexpr size_t kPieceBytes = 16 << 20;
  auto piece = std::make_unique_for_overwrite<std::byte[]>(std::min(size, kPieceBytes));
  for (size_t done = 0; done < size; done += kPieceBytes) {
    size_t length = std::min(kPieceBytes, size - done);
    other.copyToHost(piece.get(), static_cast<const std::byte *>(source) + done, length);
    copyToDevice(static_cast<std::byte *>(destination) + done, piece.get(), length);
  }
}

void Stream::multiply(double alpha, const kern_view &a, const kern_view &b, double beta, const kern_view &c) {
  std::optional<MatrixProduct> product = MatrixProduct::of(alpha, a, b, beta, c);
  std::scoped_lock held(lock);
  countWork();
  if (!product || !queue->multiply(*product))
    fail(KERN_UNSUPPORTED, device.id, " has no library that multiplies these matrices");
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
  countWork();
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

void Stream::waitForNative(void *other) {
  std::scoped_lock held(lock);
  if (!queue->waitForNative(other))
    fail(KERN_UNSUPPORTED, device.id, " has no streams of other libraries");
}

void Stream::signalNative(void *other) {
  std::scoped_lock held(lock);
  if (!queue->signalNative(other))
    fail(KERN_UNSUPPORTED, device.id, " has no streams of other libraries");
}

void Stream::interrupt() noexcept {
  if (device.backend->sharesHostMemory)
    interruption.request();
}

void Stream::synchronize() { finishAndReport(std::unique_lock(lock)); }

/// Leaves the reports in their mapped memory, and any memory apart from that zeroed.
void Stream::finishAndFetch() {
  if (!errorRecord.apart || launched.empty())
    return finish();
  StreamStatus seen{};
  queue->copyToHost(&seen, status->address, sizeof(seen));
  finish();
  auto fetch = [&](const Report &report, size_t size) {
    queue->copyToHost(report.mapped->host, report.apart->address, size);
    clear(*report.apart, size);
    queue->finish();
  };
  if (seen.failed != 0)
    fetch(errorRecord, sizeof(ErrorRecord));
  if (seen.logWords != 0 && log.apart)
    fetch(log, offsetof(PrintLog, words) + std::min(seen.logWords, kLogCapacity) * sizeof(uint64_t));
}

void Stream::finishAndReport(std::unique_lock<Lock> held) {
  finishAndFetch();
  std::string lines = log.mapped ? drainLog(*static_cast<PrintLog *>(log.mapped->host), launched) : "";
  std::string failure = queue->takeFailure();
  if (auto &record = *static_cast<ErrorRecord *>(errorRecord.mapped->host); record.site != 0) {
    failure = describeFailure(record, launched);
    record = {};
  }
  if (!lines.empty() || !failure.empty())
    clear(*status, sizeof(StreamStatus));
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
