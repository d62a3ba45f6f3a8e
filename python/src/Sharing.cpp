// Arrays over other libraries' memory, and DLPack's capsules, which nanobind reads and writes. _sharing.py has the
// rules.
#include "Arrays.h"

#include <nanobind/ndarray.h>
#include <nanobind/stl/vector.h>

#include <bit>

namespace kern::python {
namespace {

/// Keeps `owner` until the device's queued work, which may be using its memory, has finished.
nb::capsule guard(const Device &device, nb::handle owner) {
  using Held = std::pair<kern_device *, nb::object>;
  return nb::capsule(new Held(device.handle, nb::borrow(owner)), [](void *pointer) noexcept {
    std::unique_ptr<Held> held(static_cast<Held *>(pointer));
    withoutGil([&] { return kern_device_finish(held->first), 0; });
  });
}

nb::object adopt(nb::handle type, Device &device, uintptr_t address, const Sizes &shape, const Sizes &strides,
                 nb::handle dtype, bool isReadOnly, nb::handle owner) {
  if (shape.size() != strides.size())
    throw nb::value_error("expected a stride for each axis");
  return makeArray(
      type, device,
      describe(std::bit_cast<void *>(address), shape, strides.data(), dtype, guard(device, owner), isReadOnly));
}

nb::tuple readCapsule(nb::handle capsule) {
  nb::ndarray<> writable;
  nb::ndarray<nb::ro> tensor;
  bool isWritable = nb::try_cast(capsule, writable, /*convert=*/false);
  if (isWritable)
    tensor = nb::ndarray<nb::ro>(writable);
  else if (!nb::try_cast(capsule, tensor, /*convert=*/false))
    throw nb::buffer_error("__dlpack__ gave no capsule that kern can read");
  nb::dlpack::dtype type = tensor.dtype();
  nb::capsule owner(new nb::ndarray<nb::ro>(tensor),
                    [](void *held) noexcept { delete static_cast<nb::ndarray<nb::ro> *>(held); });
  return nb::make_tuple(reinterpret_cast<uintptr_t>(tensor.data()),
                        Sizes(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim()),
                        Sizes(tensor.stride_ptr(), tensor.stride_ptr() + tensor.ndim()),
                        nb::make_tuple(type.code, type.bits, type.lanes), !isWritable, owner);
}

nb::object lend(const Array &self, uint8_t code, int deviceType, int ordinal) {
  PyArrayObject *layout = AnyArray(self.layout.ptr()).layout;
  std::vector<size_t> shape(PyArray_DIMS(layout), PyArray_DIMS(layout) + PyArray_NDIM(layout));
  std::vector<int64_t> strides(PyArray_STRIDES(layout), PyArray_STRIDES(layout) + PyArray_NDIM(layout));
  for (int64_t &stride : strides)
    stride /= PyArray_ITEMSIZE(layout);
  auto make = [&]<typename... Options>() {
    return nb::ndarray<nb::array_api, Options...>(
               PyArray_DATA(layout), shape.size(), shape.data(), guard(self.device, self.layout), strides.data(),
               {code, static_cast<uint8_t>(8 * PyArray_ITEMSIZE(layout)), 1}, deviceType, ordinal)
        .cast(nb::rv_policy::reference);
  };
  return PyArray_ISWRITEABLE(layout) ? nb::object(make.operator()<>()) : nb::object(make.operator()<nb::ro>());
}

/// nanobind has no way to say that a tensor is a copy.
void markCopied(nb::handle capsule) {
  struct Versioned {
    uint32_t major, minor;
    void *context, *deleter;
    uint64_t flags;
  };
  constexpr const char *kName = "dltensor_versioned";
  if (PyCapsule_IsValid(capsule.ptr(), kName))
    static_cast<Versioned *>(PyCapsule_GetPointer(capsule.ptr(), kName))->flags |= 2;
}

} // namespace

void defineSharing(nb::module_ &module) {
  module.def("adopt", adopt);
  module.def("read_capsule", readCapsule);
  module.def("lend", lend);
  module.def("mark_copied", markCopied);
  module.def("guard", [](const Array &self) { return guard(self.device, self.layout); });
}

} // namespace kern::python
