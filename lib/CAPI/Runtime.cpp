// The runtime's C API: handles in, statuses out, and no exception past it.
#include "kern-c/runtime.h"

#include "kern/Runtime/Cache.h"
#include "kern/Runtime/Error.h"
#include "kern/Runtime/Stream.h"

#include <algorithm>
#include <cxxabi.h>

using namespace kern::runtime;

struct kern_artifact : std::shared_ptr<const Artifact> {};
struct kern_module : std::shared_ptr<const Module> {};
struct kern_event : RecordedEvent {};

struct kern_buffer {
  std::unique_ptr<Memory> memory;
  void *address;
  Device &device;
  size_t countedBytes; ///< Its part of Device::bufferBytes.
  Pool::Lease lease;   ///< In place of `memory`, if it is the pool's.
};

namespace {

Device &unwrap(kern_device *device) { return *reinterpret_cast<Device *>(device); }
const Device &unwrap(const kern_device *device) { return *reinterpret_cast<const Device *>(device); }
Stream &unwrap(kern_stream *stream) { return *reinterpret_cast<Stream *>(stream); }

thread_local std::string lastError;

kern_status report(kern_status status, const char *message) noexcept {
  try {
    lastError = message;
  } catch (const std::bad_alloc &) {
    lastError = "out of memory"; // Short enough for the string's own storage.
  }
  return status;
}

template <typename Body>
kern_status guard(const Body &body) {
  try {
    body();
    return KERN_OK;
  } catch (const Error &error) {
    return report(error.status, error.what());
  } catch (const std::bad_alloc &) {
    return report(KERN_ERROR_OUT_OF_MEMORY, "the host is out of memory");
  } catch (const std::exception &error) {
    return report(KERN_ERROR_DEVICE, error.what());
  } catch (const abi::__forced_unwind &) {
    throw; // pthread_exit in a printer, as when Python shuts down. Catching it would abort the process.
  } catch (...) {
    return report(KERN_ERROR_DEVICE, "the printer threw an exception");
  }
}

} // namespace

const char *kern_runtime_version() { return kern::releaseVersion(); }

const char *kern_last_error() { return lastError.c_str(); }

const char *kern_known_kind(size_t index) { return knownKind(index); }

kern_status kern_device_count(const char *kind, size_t *count) {
  return guard([&] { *count = devicesOfKind(kind).size(); });
}

kern_status kern_device_find(const char *name, kern_device **device) {
  return guard([&] { *device = reinterpret_cast<kern_device *>(&findDevice(name ? name : "")); });
}

const kern_device_info *kern_device_describe(const kern_device *device) { return &unwrap(device).info; }

bool kern_device_supports(const kern_device *device, const char *feature) {
  return unwrap(device).backend->target.supports(feature);
}

kern_status kern_device_memory(kern_device *device, uint64_t *used, uint64_t *available, uint64_t *total) {
  return guard([&] {
    Capacity capacity = unwrap(device).backend->capacity();
    *used = unwrap(device).bufferBytes + unwrap(device).pool.heldBytes();
    *available = capacity.available;
    *total = capacity.total;
  });
}

const char *kern_device_target(const kern_device *device) {
  return unwrap(device).backend->target.architecture.c_str();
}

void kern_device_finish(kern_device *device) { unwrap(device).backend->finish(); }

bool kern_device_holds(kern_device *device, const void *address) { return unwrap(device).backend->holds(address); }

kern_status kern_device_default_stream(kern_device *device, kern_stream **stream) {
  return guard([&] { *stream = reinterpret_cast<kern_stream *>(&unwrap(device).defaultStream()); });
}

kern_status kern_stream_create(kern_device *device, kern_stream **stream) {
  return guard([&] { *stream = reinterpret_cast<kern_stream *>(new Stream(unwrap(device))); });
}

void kern_stream_destroy(kern_stream *stream) {
  if (!stream || unwrap(stream).isDefault)
    return;
  // A caller may clean up before it reads the message of an earlier failure.
  guard([&] {
    try {
      unwrap(stream).synchronize();
    } catch (const Error &) { // NOLINT(bugprone-empty-catch)
    }
  });
  delete &unwrap(stream);
}

kern_status kern_stream_synchronize(kern_stream *stream) {
  return guard([&] { unwrap(stream).synchronize(); });
}

void kern_stream_set_printer(kern_stream *stream, kern_printer printer, void *context) {
  unwrap(stream).setPrinter(printer, context);
}

void kern_stream_interrupt(kern_stream *stream) { unwrap(stream).interrupt(); }

void *kern_stream_native(const kern_stream *stream) { return reinterpret_cast<const Stream *>(stream)->native(); }

kern_status kern_stream_wait_native(kern_stream *stream, void *native) {
  return guard([&] { unwrap(stream).waitForNative(native); });
}

kern_status kern_stream_signal_native(kern_stream *stream, void *native) {
  return guard([&] { unwrap(stream).signalNative(native); });
}

kern_status kern_event_record(kern_stream *stream, kern_event **event) {
  return guard([&] { *event = new kern_event{unwrap(stream).record()}; });
}

void kern_event_destroy(kern_event *event) { delete event; }

kern_status kern_event_done(const kern_event *event, bool *done) {
  return guard([&] { *done = event->event->done(); });
}

kern_status kern_event_seconds(const kern_event *start, const kern_event *end, double *seconds) {
  return guard([&] { *seconds = end->secondsSince(*start); });
}

kern_status kern_stream_wait_event(kern_stream *stream, const kern_event *event) {
  return guard([&] { unwrap(stream).waitFor(*event); });
}

kern_status kern_buffer_create(kern_device *device, size_t size, kern_buffer **buffer) {
  return guard([&] {
    auto memory = unwrap(device).pool.allocateApart(std::max<size_t>(size, 1));
    void *address = memory->address;
    *buffer = new kern_buffer{std::move(memory), address, unwrap(device), size};
    unwrap(device).bufferBytes += size;
  });
}

kern_status kern_buffer_create_pooled(kern_stream *stream, size_t size, kern_buffer **buffer) {
  return guard([&] {
    Device &device = unwrap(stream).device;
    Pool::Lease lease = device.pool.take(size, unwrap(stream), Pool::Users::AnyStream);
    void *address = lease.bytes().data();
    *buffer = new kern_buffer{nullptr, address, device, 0, std::move(lease)};
  });
}

void kern_device_trim(kern_device *device) { unwrap(device).pool.trim(); }

kern_status kern_buffer_create_pinned(kern_device *device, size_t size, kern_buffer **buffer) {
  return guard([&] {
    auto memory = unwrap(device).pool.allocateApart(std::max<size_t>(size, 1), Placement::Mapped);
    void *address = memory->host;
    *buffer = new kern_buffer{std::move(memory), address, unwrap(device), 0};
  });
}

void kern_buffer_destroy(kern_buffer *buffer) {
  if (buffer)
    buffer->device.bufferBytes -= buffer->countedBytes;
  delete buffer;
}

void *kern_buffer_address(const kern_buffer *buffer) { return buffer->address; }

bool kern_buffer_zeroed(const kern_buffer *buffer) { return buffer->memory && buffer->memory->zeroed; }

kern_status kern_copy_to_device(kern_stream *stream, void *destination, const void *source, size_t size) {
  return guard([&] { unwrap(stream).copyToDevice(destination, source, size); });
}

kern_status kern_copy_to_host(kern_stream *stream, void *destination, const void *source, size_t size) {
  return guard([&] { unwrap(stream).copyToHost(destination, source, size); });
}

kern_status kern_queue_copy_to_device(kern_stream *stream, void *destination, const void *source, size_t size) {
  return guard([&] { unwrap(stream).queueCopyToDevice(destination, source, size); });
}

kern_status kern_queue_copy_to_host(kern_stream *stream, void *destination, const void *source, size_t size) {
  return guard([&] { unwrap(stream).queueCopyToHost(destination, source, size); });
}

kern_status kern_copy_between(kern_stream *destination_stream, void *destination, kern_stream *source_stream,
                              const void *source, size_t size) {
  return guard([&] { unwrap(destination_stream).copyFrom(unwrap(source_stream), destination, source, size); });
}

kern_status kern_fill(kern_stream *stream, void *destination, const void *pattern, size_t size, size_t count) {
  return guard([&] { unwrap(stream).fill(destination, {static_cast<const uint8_t *>(pattern), size}, count); });
}

kern_status kern_artifact_open(const void *bytes, size_t size, kern_artifact **artifact) {
  return guard([&] {
    *artifact = new kern_artifact{std::make_shared<Artifact>(std::span(static_cast<const uint8_t *>(bytes), size))};
  });
}

void kern_artifact_destroy(kern_artifact *artifact) { delete artifact; }

const char *kern_artifact_kind(const kern_artifact *artifact) { return (*artifact)->kind(); }

const char *kern_artifact_target(const kern_artifact *artifact) { return (*artifact)->architecture(); }

bool kern_artifact_suits(const kern_artifact *artifact, const kern_device *device) {
  return (*artifact)->chooseFor(unwrap(device).backend->target) != nullptr;
}

const char *kern_artifact_note(const kern_artifact *artifact) { return (*artifact)->note(); }

const kern_entry_info *kern_artifact_entry(const kern_artifact *artifact, size_t entry) {
  std::span<const Entry> entries = (*artifact)->entries();
  return entry < entries.size() ? &entries[entry] : nullptr;
}

const kern_parameter_info *kern_artifact_parameter(const kern_artifact *artifact, size_t entry, size_t parameter) {
  std::span<const Entry> entries = (*artifact)->entries();
  if (entry >= entries.size() || parameter >= entries[entry].parameters.size())
    return nullptr;
  return &entries[entry].parameters[parameter];
}

kern_status kern_artifact_find(const kern_artifact *artifact, const char *name, size_t *entry) {
  return guard([&] { *entry = (*artifact)->findEntry(name); });
}

bool kern_cache_find(const void *key, size_t key_size, void (*receive)(const void *bytes, size_t size, void *context),
                     void *context) {
  std::optional<std::string> found;
  try {
    found = findInCache({static_cast<const char *>(key), key_size});
  } catch (const std::exception &) { // NOLINT(bugprone-empty-catch): the store that follows says what is wrong.
  }
  if (found)
    receive(found->data(), found->size(), context);
  return found.has_value();
}

kern_status kern_cache_store(const void *key, size_t key_size, const void *bytes, size_t size) {
  kern_status status = guard(
      [&] { storeInCache({static_cast<const char *>(key), key_size}, {static_cast<const char *>(bytes), size}); });
  return status == KERN_OK ? KERN_OK : KERN_ERROR_CACHE;
}

kern_status kern_module_load(kern_device *device, const kern_artifact *artifact, kern_module **module) {
  return guard([&] { *module = new kern_module{unwrap(device).load(*artifact)}; });
}

void kern_module_destroy(kern_module *module) { delete module; }

kern_status kern_launch(kern_stream *stream, const kern_module *module, size_t entry, const int64_t *extents,
                        size_t rank, const kern_argument *arguments, size_t argument_count) {
  bool deferred = false;
  kern_status status =
      guard([&] { deferred = !unwrap(stream).launch(*module, entry, {extents, rank}, {arguments, argument_count}); });
  if (deferred)
    return report(KERN_DEFERRED, "these arguments need the kernel's general variant, which the artifact leaves out; "
                                 "compile it again without defer-general");
  return status;
}

kern_status kern_gemm(kern_stream *stream, double alpha, const kern_view *a, const kern_view *b, double beta,
                      const kern_view *c) {
  return guard([&] { unwrap(stream).multiply(alpha, *a, *b, beta, *c); });
}
