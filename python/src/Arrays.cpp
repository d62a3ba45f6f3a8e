// Allocates device arrays, derives their views, and classifies arguments.
#include "Arrays.h"

#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <array>

namespace kern::python {
namespace {

PyTypeObject *arrayType = nullptr;

PyArrayObject *asArray(nb::handle array) { return reinterpret_cast<PyArrayObject *>(array.ptr()); }

bool isMasked(PyObject *array) {
  PyObject *module = PyDict_GetItemString(PyImport_GetModuleDict(), "numpy.ma");
  return module && nb::isinstance(array, nb::getattr(module, "MaskedArray"));
}

Layout layoutOf(PyArrayObject *array) {
  if (PyArray_IS_C_CONTIGUOUS(array))
    return Layout::Dense;
  int last = PyArray_NDIM(array) - 1;
  return last > 0 && PyArray_STRIDE(array, last) == PyArray_ITEMSIZE(array) ? Layout::Rows : Layout::Strided;
}

bool isAligned(PyArrayObject *array, size_t alignment) {
  auto bits = reinterpret_cast<uintptr_t>(PyArray_DATA(array));
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis) {
    if (PyArray_DIM(array, axis) == 0)
      return true;
    if (PyArray_DIM(array, axis) > 1)
      bits |= PyArray_STRIDE(array, axis);
  }
  return (bits & (alignment - 1)) == 0;
}

nb::tuple classify(nb::handle array, const std::string &name) {
  static constexpr std::array kLayouts = {"dense", "rows", "strided"};
  ArrayClass found(array, "`" + name + "`");
  return nb::make_tuple(found.dtype, found.rank, kLayouts[static_cast<size_t>(found.layout)], found.aligned);
}

/// The address of the lowest byte of an array that has elements, and that after its highest.
std::pair<intptr_t, intptr_t> boundsOf(PyArrayObject *array) {
  auto low = reinterpret_cast<intptr_t>(PyArray_DATA(array));
  intptr_t high = low + PyArray_ITEMSIZE(array);
  for (int axis = 0; axis < PyArray_NDIM(array); ++axis)
    (PyArray_STRIDE(array, axis) < 0 ? low : high) += (PyArray_DIM(array, axis) - 1) * PyArray_STRIDE(array, axis);
  return {low, high};
}

PyArrayObject *requireArray(nb::handle array) {
  PyArrayObject *layout = AnyArray(array.ptr()).layout;
  return layout ? layout : throw nb::type_error("expected an array");
}

bool overlap(nb::handle first, nb::handle second) {
  PyArrayObject *one = requireArray(first);
  PyArrayObject *other = requireArray(second);
  return PyArray_SIZE(one) != 0 && PyArray_SIZE(other) != 0 && boundsOf(one).first < boundsOf(other).second &&
         boundsOf(other).first < boundsOf(one).second;
}

/// Freeing a buffer may wait for queued work.
void destroyBuffer(void *buffer) noexcept {
  withoutGil([&] { return kern_buffer_destroy(static_cast<kern_buffer *>(buffer)), 0; });
}

/// If there is a stream, the array is cleared on it.
template <typename Source>
nb::object allocate(kern_status (*create)(Source *, size_t, kern_buffer **), Source *source, size_t size,
                    const Sizes &shape, nb::handle dtype, const Stream *stream = nullptr) {
  kern_buffer *buffer = nullptr;
  check(withoutGil([&] { return create(source, size, &buffer); }));
  nb::capsule owner(buffer, destroyBuffer);
  void *address = kern_buffer_address(buffer);
  if (stream && !kern_buffer_zeroed(buffer))
    check(withoutGil([&] { return kern_fill(stream->handle, address, "", 1, size); }));
  return describe(address, shape, nullptr, dtype, owner);
}

/// The last base of an array in pinned memory.
struct Pinned {
  Device &device;
  nb::object buffer;
};

nb::object pinBytes(Device &device, npy_intp size) {
  nb::object dtype = own(PyArray_DescrFromType(NPY_UINT8));
  nb::object buffer = allocate(kern_buffer_create_pinned, device.handle, size, {size}, dtype);
  return describe(PyArray_DATA(asArray(buffer)), {size}, nullptr, dtype, nb::cast(Pinned{device, buffer}));
}

nb::object pinnedBy(nb::handle array) {
  while (array.is_valid() && PyArray_Check(array.ptr()))
    array = PyArray_BASE(asArray(array));
  return array.is_valid() && nb::isinstance<Pinned>(array) ? nb::find(nb::cast<Pinned &>(array).device) : nb::none();
}

/// An array of the same class as `self`, on its device.
nb::object sibling(nb::handle self, nb::object layout) {
  return makeArray(self.type(), nb::cast<Array &>(self).device, std::move(layout));
}

nb::object derive(nb::handle self, const nb::str &method, const nb::args &arguments, const nb::kwargs &keywords) {
  return sibling(self, nb::cast<Array &>(self).layout.attr(method)(*arguments, **keywords));
}

nb::object window(nb::handle self, npy_intp offset, const Sizes &shape, const Sizes &strides, nb::handle dtype) {
  nb::handle layout = nb::cast<Array &>(self).layout;
  if (shape.size() != strides.size())
    throw nb::value_error("expected a stride for each axis");
  return sibling(self, describe(PyArray_BYTES(asArray(layout)) + offset, shape, strides.data(), dtype, layout,
                                !PyArray_ISWRITEABLE(asArray(layout))));
}

} // namespace

nb::object describe(void *address, const Sizes &shape, const npy_intp *strides, nb::handle dtype, nb::handle owner,
                    bool isReadOnly) {
  if (!PyArray_DescrCheck(dtype.ptr()))
    throw nb::type_error("expected a dtype");
  nb::object array = own(PyArray_NewFromDescr(&PyArray_Type, asDtype(dtype.inc_ref()), shape.size(), shape.data(),
                                              strides, address, isReadOnly ? 0 : NPY_ARRAY_WRITEABLE, nullptr));
  if (PyArray_SetBaseObject(asArray(array), owner.inc_ref().ptr()) < 0)
    throw nb::python_error();
  return array;
}

nb::object makeArray(nb::handle type, Device &device, nb::object layout) {
  if (!PyType_Check(type.ptr()) || PyType_IsSubtype(reinterpret_cast<PyTypeObject *>(type.ptr()), arrayType) == 0)
    throw nb::type_error("expected a class of arrays");
  nb::object result = nb::inst_alloc(type);
  new (nb::inst_ptr<Array>(result)) Array{device, std::move(layout)};
  nb::inst_mark_ready(result);
  return result;
}

AnyArray::AnyArray(PyObject *object) {
  if (PyArray_CheckExact(object)) {
    layout = asArray(object);
  } else if (PyObject_TypeCheck(object, arrayType)) {
    if (!nb::inst_ready(object))
      return;
    const Array &array = *nb::inst_ptr<Array>(object);
    layout = asArray(array.layout);
    device = &array.device;
  } else if (PyArray_Check(object) && !isMasked(object)) {
    layout = asArray(object);
  }
}

ArrayClass::ArrayClass(nb::handle object, const std::string &name) {
  PyArrayObject *array = AnyArray(object.ptr()).layout;
  if (!array && PyArray_Check(object.ptr()))
    refuseLaunch(name + " is a masked array, and a kernel would ignore the mask; pass its .filled() or its .data");
  if (!array)
    refuseLaunch(name + " is no array, but " + quote(object));
  PyArray_Descr *given = PyArray_DESCR(array);
  if (!isElementType(given))
    refuseLaunch(name + " is an array of " + nb::str(asObject(given)).c_str() +
                 ", but elements must be bool, integers, f16, f32, f64, or structs of those");
  rank = PyArray_NDIM(array);
  if (rank > kMaxRank)
    refuseLaunch(name + " has " + std::to_string(rank) + " axes, but an array may have 8 at most");
  dtype = toNative(given);
  scalar = *scalarOf(given);
  alignment = alignmentOf(given);
  layout = layoutOf(array);
  aligned = isAligned(array, alignment);
}

bool ArrayClass::holds(PyArrayObject *array) const {
  return PyArray_NDIM(array) == rank && sameElementType(PyArray_DESCR(array), asDtype(dtype)) &&
         layoutOf(array) == layout && isAligned(array, alignment) == aligned;
}

void defineArrays(nb::module_ &module) {
  auto forward = [](const char *name) {
    nb::handle key = PyUnicode_InternFromString(name);
    return [key](const Array &self) { return nb::getattr(self.layout, key); };
  };
  auto type =
      nb::class_<Array>(module, "Array")
          .def(
              "__init__",
              [](Array *self, Device &device, const Sizes &shape, nb::handle dtype, size_t size, const Stream *stream,
                 const Stream *user) {
                new (self)
                    Array{device, user ? allocate(kern_buffer_create_pooled, user->handle, size, shape, dtype, stream)
                                       : allocate(kern_buffer_create, device.handle, size, shape, dtype, stream)};
              },
              nb::arg("device"), nb::arg("shape"), nb::arg("dtype"), nb::arg("size"), nb::arg("clear_on") = nb::none(),
              nb::arg("pooled_on") = nb::none())
          .def_prop_ro("device", [](const Array &self) { return nb::find(self.device); })
          .def_prop_ro("dtype", forward("dtype"))
          .def_prop_ro("shape", forward("shape"))
          .def_prop_ro("strides", forward("strides"), "In bytes.")
          .def_prop_ro("ndim", forward("ndim"))
          .def_prop_ro("size", forward("size"))
          .def_prop_ro("itemsize", forward("itemsize"))
          .def_prop_ro("nbytes", forward("nbytes"))
          .def_prop_ro(
              "_address",
              [](const Array &self) { return reinterpret_cast<uintptr_t>(PyArray_DATA(asArray(self.layout))); })
          .def_prop_ro("_dense",
                       [](const Array &self) -> bool { return PyArray_IS_C_CONTIGUOUS(asArray(self.layout)); })
          .def_prop_ro("_host",
                       [](const Array &self) { return self.device.sharesHostMemory ? self.layout : nb::none(); })
          .def("_derive", derive)
          .def_prop_ro("_read_only", [](const Array &self) { return !PyArray_ISWRITEABLE(asArray(self.layout)); })
          .def("_window", window);
  arrayType = reinterpret_cast<PyTypeObject *>(type.ptr());

  module.def("classify", classify, nb::arg("array"), nb::arg("name"));
  module.def("byte_bounds", [](nb::handle array) { return boundsOf(requireArray(array)); });
  module.def("overlap", overlap);
  module.def("is_aligned", [](nb::handle array) {
    return isAligned(requireArray(array), alignmentOf(PyArray_DESCR(requireArray(array))));
  });
  module.def("is_element_type",
             [](nb::handle dtype) { return PyArray_DescrCheck(dtype.ptr()) && isElementType(asDtype(dtype)); });
  module.def("to_native", [](nb::handle dtype) {
    if (!PyArray_DescrCheck(dtype.ptr()))
      throw nb::type_error("expected a dtype");
    return toNative(asDtype(dtype));
  });
  const nb::class_<Pinned> pinned(module, "_Pinned");
  module.def("pinned_bytes", pinBytes);
  module.def("pinned_by", pinnedBy);
}

} // namespace kern::python
