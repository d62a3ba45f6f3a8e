// Describes artifacts, loads them, and keeps bytes in the disk cache.
#include "Devices.h"

#include <span>

namespace kern::python {
namespace {

Module::Artifact open(const nb::bytes &bytes) {
  kern_artifact *opened = nullptr;
  check(kern_artifact_open(bytes.c_str(), bytes.size(), &opened));
  Module::Artifact artifact(opened, kern_artifact_destroy);
  if (!kern_artifact_entry(opened, 0))
    raiseError("ArtifactError", "the artifact holds no kernel");
  return artifact;
}

nb::tuple describe(const nb::bytes &bytes) {
  Module::Artifact artifact = open(bytes);
  nb::list entries;
  while (const kern_entry_info *entry = kern_artifact_entry(artifact.get(), entries.size())) {
    nb::list group;
    for (int64_t size : std::span(entry->group_shape, entry->group_shape ? entry->rank : 0))
      group.append(size);
    nb::list parameters;
    while (const auto *parameter = kern_artifact_parameter(artifact.get(), entries.size(), parameters.size()))
      parameters.append(decode(parameter->name));
    entries.append(nb::make_tuple(decode(entry->name), entry->rank, nb::tuple(group), parameters));
  }
  return nb::make_tuple(decode(kern_artifact_kind(artifact.get())), decode(kern_artifact_target(artifact.get())),
                        decode(kern_artifact_note(artifact.get())), entries);
}

nb::object findInCache(const nb::bytes &key) {
  std::string value;
  auto receive = [](const void *bytes, size_t size, void *context) {
    static_cast<std::string *>(context)->assign(static_cast<const char *>(bytes), size);
  };
  std::string_view name(key.c_str(), key.size());
  if (!withoutGil([&] { return kern_cache_find(name.data(), name.size(), receive, &value); }))
    return nb::none();
  return nb::bytes(value.data(), value.size());
}

nb::object storeInCache(const nb::bytes &key, const nb::bytes &value) {
  std::string_view name(key.c_str(), key.size());
  std::string_view bytes(value.c_str(), value.size());
  kern_status status =
      withoutGil([&] { return kern_cache_store(name.data(), name.size(), bytes.data(), bytes.size()); });
  return status == KERN_OK ? nb::none() : decode(kern_last_error());
}

} // namespace

Module::Module(Device &device, const nb::bytes &bytes, size_t entry)
    : device(device), artifact(open(bytes)), entry(entry) {
  if (!kern_artifact_entry(artifact.get(), entry))
    throw nb::index_error("the artifact has no such entry");
  check(withoutGil([&] { return kern_module_load(device.handle, artifact.get(), &handle); }));
}

Module::~Module() { kern_module_destroy(handle); }

void defineArtifacts(nb::module_ &module) {
  nb::class_<Module>(module, "Module", nb::is_final(), nb::is_weak_referenceable())
      .def(nb::init<Device &, const nb::bytes &, size_t>(), nb::arg("device"), nb::arg("artifact"),
           nb::arg("entry") = 0);
  module.def("describe_artifact", describe);
  module.def("artifact_suits", [](const nb::bytes &bytes, Device &device) {
    return kern_artifact_suits(open(bytes).get(), device.handle);
  });
  module.def("find_in_cache", findInCache);
  module.def("store_in_cache", storeInCache);
}

} // namespace kern::python
