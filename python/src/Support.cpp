// Turns the runtime's statuses into exceptions, and its printed text into writes to sys.stdout.
#include "Support.h"

#include <utility>

namespace kern::python {
namespace {

thread_local std::string printed;

const char *errorClass(kern_status status) {
  switch (status) {
  case KERN_ERROR_ARTIFACT:
    return "ArtifactError";
  case KERN_ERROR_OUT_OF_MEMORY:
    return "OutOfMemoryError";
  case KERN_DEFERRED:
  case KERN_ERROR_LAUNCH:
    return "LaunchError";
  case KERN_ERROR_KERNEL:
  case KERN_INTERRUPTED:
    return "KernelError";
  default:
    return "DeviceError";
  }
}

} // namespace

nb::object decode(std::string_view text) { return own(PyUnicode_DecodeUTF8(text.data(), text.size(), "replace")); }

void raiseError(const char *className, const std::string &message) {
  nb::object text = decode(message);
  nb::object type = nb::module_::import_("kern._errors").attr(className);
  PyErr_SetObject(type.ptr(), text.ptr());
  throw nb::python_error();
}

void raiseStatus(kern_status status) {
  if (status == KERN_INTERRUPTED && PyErr_CheckSignals() < 0)
    throw nb::python_error();
  raiseError(errorClass(status), kern_last_error());
}

void keepPrinted(const char *text, size_t size, void *) { printed.append(text, size); }

void checkWait(kern_status status) {
  if (printed.empty())
    return check(status);
  std::string failure = status == KERN_OK ? "" : kern_last_error();
  nb::object text = decode(std::exchange(printed, {}));
  try {
    if (nb::object out = nb::borrow(PySys_GetObject("stdout")); out.is_valid() && !out.is_none())
      callPython(out.attr("write"), text);
  } catch (const nb::python_error &) {
    if (status == KERN_OK) // A kernel's failure is reported only once, so it matters more.
      throw;
  }
  if (status != KERN_OK)
    raiseError(errorClass(status), failure);
}

std::string quote(nb::handle value) { return nb::str(own(PyUnicode_FromFormat("%.80R", value.ptr()))).c_str(); }

} // namespace kern::python
