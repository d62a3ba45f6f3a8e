// The work on arrays that is one call of the runtime: dense copies and fills, and cuBLAS's product.
#include "Arrays.h"
#include "Profile.h"

#include <array>
#include <span>

namespace kern::python {
namespace {

std::span<std::byte> bytesOf(nb::handle array) {
  PyArrayObject *layout = AnyArray(array.ptr()).layout;
  if (!layout || !PyArray_IS_C_CONTIGUOUS(layout))
    throw nb::value_error("expected a dense array");
  return {static_cast<std::byte *>(PyArray_DATA(layout)), static_cast<size_t>(PyArray_NBYTES(layout))};
}

template <typename Copy>
void copy(const char *name, const Stream &stream, nb::handle target, nb::handle source, const Copy &call) {
  std::span<std::byte> to = bytesOf(target);
  std::span<std::byte> from = bytesOf(source);
  if (to.size() != from.size())
    throw nb::value_error("expected arrays of one size");
  checkWait(profiled(name, "copy", stream, [&] { return call(stream.handle, to.data(), from.data(), to.size()); }));
}

void upload(const Stream &stream, nb::handle target, nb::handle source, bool isQueued) {
  copy("copy to device", stream, target, source, isQueued ? kern_queue_copy_to_device : kern_copy_to_device);
}

void download(const Stream &stream, nb::handle target, nb::handle source, bool isQueued) {
  copy("copy to host", stream, target, source, isQueued ? kern_queue_copy_to_host : kern_copy_to_host);
}

void copyBetween(const Stream &stream, nb::handle target, const Stream &outgoing, nb::handle source) {
  copy("copy between devices", stream, target, source, [&](kern_stream *incoming, void *to, void *from, size_t size) {
    return kern_copy_between(incoming, to, outgoing.handle, from, size);
  });
}

void fill(const Stream &stream, nb::handle target, const nb::bytes &pattern) {
  std::span<std::byte> to = bytesOf(target);
  std::string_view bytes(pattern.c_str(), pattern.size());
  size_t count = bytes.empty() ? 0 : to.size() / bytes.size();
  check(profiled("fill", "copy", stream,
                 [&] { return kern_fill(stream.handle, to.data(), bytes.data(), bytes.size(), count); }));
}

kern_view viewOf(const Array &array) {
  PyArrayObject *layout = AnyArray(array.layout.ptr()).layout;
  return {.address = PyArray_DATA(layout),
          .extents = PyArray_DIMS(layout),
          .strides = PyArray_STRIDES(layout),
          .rank = static_cast<size_t>(PyArray_NDIM(layout)),
          .scalar = scalarOf(PyArray_DESCR(layout)).value_or(KERN_RECORD),
          .read_only = !PyArray_ISWRITEABLE(layout)};
}

bool multiply(const Stream &stream, double alpha, const Array &a, const Array &b, double beta, const Array &c) {
  std::array views = {viewOf(a), viewOf(b), viewOf(c)};
  kern_status status = profiled("gemm", "kernel", stream,
                                [&] { return kern_gemm(stream.handle, alpha, &views[0], &views[1], beta, &views[2]); });
  check(status == KERN_UNSUPPORTED ? KERN_OK : status);
  return status == KERN_OK;
}

} // namespace

void defineTransfers(nb::module_ &module) {
  module.def("upload", upload);
  module.def("download", download);
  module.def("copy_between", copyBetween);
  module.def("fill", fill);
  module.def("gemm", multiply);
}

} // namespace kern::python
