// Wraps the runtime's devices, streams and events. Whatever may wait for a device lets go of the GIL.
#include "Devices.h"

#include <nanobind/stl/string.h>

#include <algorithm>
#include <bit>
#include <cstdlib>

namespace kern::python {
namespace {

/// A `with` block. It owns a reference to its stream, which is null in the block of a device.
struct Scope {
  Device *device;
  PyObject *stream;

  bool operator==(const Scope &) const = default;
};

thread_local std::vector<Scope> scopes;

Scope scopeOf(Device &device, nb::handle stream) { return {&device, stream.is_none() ? nullptr : stream.ptr()}; }

void enter(Device &device, nb::handle stream) { Py_XINCREF(scopes.emplace_back(scopeOf(device, stream)).stream); }

/// Generators and coroutines may leave their blocks in any order.
void leave(Device &device, nb::handle stream) {
  Scope scope = scopeOf(device, stream);
  auto found = std::find(scopes.rbegin(), scopes.rend(), scope);
  if (found == scopes.rend())
    return;
  scopes.erase(std::next(found).base());
  Py_XDECREF(scope.stream);
}

/// C would read a name only up to a NUL in it.
void requireWhole(const std::string &name) {
  if (name.find('\0') != std::string::npos)
    raiseError("DeviceError", "unknown device " + quote(nb::cast(name)));
}

kern_device *findDevice(const std::string &name) {
  requireWhole(name);
  kern_device *device = nullptr;
  check(kern_device_find(name.c_str(), &device));
  return device;
}

void defineDevice(nb::module_ &module) {
  nb::class_<Device>(module, "Device")
      .def(nb::init<const std::string &, bool>(), nb::arg("id"), nb::arg("shares_host_memory") = true)
      .def_prop_ro("id", [](const Device &self) { return self.info.id; })
      .def_prop_ro("kind", [](const Device &self) { return self.info.kind; })
      .def_prop_ro("name", [](const Device &self) { return self.info.model; })
      .def_prop_ro("target", [](const Device &self) { return kern_device_target(self.handle); })
      .def_prop_ro("compute_units", [](const Device &self) { return self.info.compute_units; })
      .def_prop_ro("warp_size", [](const Device &self) { return self.info.warp_size; })
      .def_prop_ro("max_group_size", [](const Device &self) { return self.info.max_group_size; })
      .def_prop_ro("shared_bytes", [](const Device &self) { return self.info.shared_bytes; })
      .def_prop_ro("local_bytes", [](const Device &self) { return self.info.local_bytes; })
      .def_prop_ro("_has_default_stream", &Device::hasDefaultStream)
      .def("_holds", [](const Device &self,
                        uintptr_t address) { return kern_device_holds(self.handle, std::bit_cast<void *>(address)); })
      .def_ro("_shares_host_memory", &Device::sharesHostMemory)
      .def(
          "supports",
          [](const Device &self, const char *feature) { return kern_device_supports(self.handle, feature); },
          nb::arg("feature"), "Whether the device has a feature, such as \"f64\".")
      .def(
          "memory_info",
          [](const Device &self) {
            uint64_t used = 0;
            uint64_t available = 0;
            uint64_t total = 0;
            check(withoutGil([&] { return kern_device_memory(self.handle, &used, &available, &total); }));
            return nb::make_tuple(used, available, total);
          },
          "The bytes that kern's arrays and its pool use, that are free, and that the device has.")
      .def(
          "trim", [](const Device &self) { withoutGil([&] { return kern_device_trim(self.handle), 0; }); },
          "Frees the memory that the device's pool keeps for later calls of algorithms.");
}

void defineStream(nb::module_ &module) {
  nb::class_<Stream>(module, "Stream")
      .def(nb::init<Device &, bool>(), nb::arg("device"), nb::arg("default"))
      .def_prop_ro("device", [](const Stream &self) { return nb::find(self.device); })
      .def(
          "synchronize",
          [](const Stream &self) { checkWait(withoutGil([&] { return kern_stream_synchronize(self.handle); })); },
          "Waits for the stream's work, shows what its kernels printed, and raises the first one's failure.")
      .def_prop_ro("_native",
                   [](const Stream &self) { return reinterpret_cast<uintptr_t>(kern_stream_native(self.handle)); })
      .def("_wait_native",
           [](const Stream &self, uintptr_t other) {
             check(withoutGil([&] { return kern_stream_wait_native(self.handle, std::bit_cast<void *>(other)); }));
           })
      .def("_signal_native",
           [](const Stream &self, uintptr_t other) {
             check(withoutGil([&] { return kern_stream_signal_native(self.handle, std::bit_cast<void *>(other)); }));
           })
      .def("_wait", [](const Stream &self, const Event &event) {
        check(withoutGil([&] { return kern_stream_wait_event(self.handle, event.handle); }));
      });

  nb::class_<Event>(module, "Event")
      .def(nb::init<const Stream &>(), nb::arg("stream"))
      .def(
          "done",
          [](const Event &self) {
            bool done = false;
            check(kern_event_done(self.handle, &done));
            return done;
          },
          "Whether the work queued before the event has finished. It does not wait.")
      .def("_seconds_since", [](const Event &self, const Event &start) {
        double seconds = 0;
        check(withoutGil([&] { return kern_event_seconds(start.handle, self.handle, &seconds); }));
        return seconds;
      });
}

} // namespace

Device::Device(const std::string &id, bool sharesHostMemory)
    : handle(findDevice(id)), info(*kern_device_describe(handle)),
      sharesHostMemory(sharesHostMemory && info.shares_host_memory) {}

kern_stream *Device::defaultStream() {
  if (!sharedStream) {
    kern_stream *stream = nullptr;
    check(withoutGil([&] {
      kern_status status = kern_device_default_stream(handle, &stream);
      if (status == KERN_OK)
        kern_stream_set_printer(stream, keepPrinted, nullptr);
      return status;
    }));
    sharedStream = stream;
  }
  return sharedStream;
}

kern_stream *Device::createStream() const {
  kern_stream *stream = nullptr;
  check(withoutGil([&] { return kern_stream_create(handle, &stream); }));
  kern_stream_set_printer(stream, keepPrinted, nullptr);
  return stream;
}

kern_stream *Device::borrowStream() {
  if (spareStreams.empty())
    return createStream();
  kern_stream *stream = spareStreams.back();
  spareStreams.pop_back();
  return stream;
}

Stream::Stream(Device &device, bool isDefault)
    : device(device), handle(isDefault ? device.defaultStream() : device.createStream()) {}

Stream::~Stream() {
  withoutGil([&] { return kern_stream_destroy(handle), 0; });
}

Event::Event(const Stream &stream) {
  check(withoutGil([&] { return kern_event_record(stream.handle, &handle); }));
}

Device &currentDevice() {
  if (!scopes.empty())
    return *scopes.back().device;
  // Looking for an absent GPU takes far longer than a launch, so the answer is kept while KERN_DEVICE stays the same.
  static Device *chosen = nullptr;
  static std::string chosenBy;
  const char *variable = std::getenv("KERN_DEVICE");
  std::string_view name = variable ? variable : "";
  if (!chosen || name != chosenBy) {
    std::string copy(name);
    chosen = &nb::cast<Device &>(callPython(nb::module_::import_("kern._devices").attr("find"), nb::str("")));
    chosenBy = std::move(copy);
  }
  return *chosen;
}

PyObject *currentStream(const Device &device) {
  for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope)
    if (scope->stream && scope->device == &device)
      return scope->stream;
  return nullptr;
}

void defineDevices(nb::module_ &module) {
  defineDevice(module);
  defineStream(module);
  module.def("known_kinds", [] {
    nb::list kinds;
    while (const char *kind = kern_known_kind(kinds.size()))
      kinds.append(kind);
    return kinds;
  });
  module.def("count_devices", [](const char *kind) {
    size_t count = 0;
    check(kern_device_count(kind, &count));
    return count;
  });
  module.def("find_device", [](const std::string &name) { return kern_device_describe(findDevice(name))->id; });
  module.def("current_device", [] { return nb::find(currentDevice()); });
  module.def("current_stream", [](const Device &device) {
    PyObject *stream = currentStream(device);
    return nb::borrow(stream ? stream : Py_None);
  });
  module.def("enter", enter, nb::arg("device"), nb::arg("stream").none());
  module.def("leave", leave, nb::arg("device"), nb::arg("stream").none());
}

} // namespace kern::python
