// What every part of the module needs: Python's and NumPy's APIs, kern's exceptions, and letting go of the GIL.
#pragma once

#include "kern-c/runtime.h"

#include <nanobind/nanobind.h>

#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#define NPY_TARGET_VERSION NPY_2_0_API_VERSION
#define PY_ARRAY_UNIQUE_SYMBOL kernNumPyApi
#ifndef KERN_DEFINE_NUMPY_API
#define NO_IMPORT_ARRAY
#endif
#include <numpy/arrayobject.h>
#include <numpy/arrayscalars.h>

#include <cxxabi.h>
#include <string>
#include <unistd.h>

namespace kern::python {

namespace nb = nanobind;

/// Raises the class of kern._errors that has this name.
[[noreturn, gnu::cold]] void raiseError(const char *className, const std::string &message);
[[noreturn]] inline void refuseLaunch(const std::string &message) { raiseError("LaunchError", message); }

/// Raises the error that belongs to a status other than KERN_OK, with the runtime's message.
[[noreturn, gnu::cold]] void raiseStatus(kern_status status);

inline void check(kern_status status) {
  if (status != KERN_OK)
    raiseStatus(status);
}

/// Every stream's printer. It runs without the GIL, so it only keeps the text for `checkWait`.
void keepPrinted(const char *text, size_t size, void *);

/// Follows each call that waits: writes what kernels printed to sys.stdout, and then checks the status.
void checkWait(kern_status status);

/// Takes over the new reference that a function of Python's API gave, or throws the error that it set.
inline nb::object own(void *result) {
  if (!result)
    throw nb::python_error();
  return nb::steal(static_cast<PyObject *>(result));
}

/// File names and device names may hold any bytes.
nb::object decode(std::string_view text);

/// `repr(value)`, cut short if it is long.
std::string quote(nb::handle value);

/// Calls `body`, which may take the GIL. While Python shuts down, that ends a daemon thread by unwinding its stack,
/// which would run destructors without the GIL or abort the process. Such a thread sleeps here instead.
template <typename Body>
auto parkAtShutdown(const Body &body) {
  try {
    return body();
  } catch (const abi::__forced_unwind &) {
    while (true)
      pause();
  }
}

/// `body` must not throw.
template <typename Body>
auto withoutGil(const Body &body) {
  PyThreadState *state = PyEval_SaveThread();
  auto result = body();
  parkAtShutdown([&] { PyEval_RestoreThread(state); });
  return result;
}

/// Calls Python code that may run for long.
template <typename... Arguments>
nb::object callPython(nb::handle function, const Arguments &...arguments) {
  return own(parkAtShutdown([&] { return PyObject_CallFunctionObjArgs(function.ptr(), arguments.ptr()..., nullptr); }));
}

// Each adds its file's names to the module.
void defineArrays(nb::module_ &module);
void defineArtifacts(nb::module_ &module);
void defineBindings(nb::module_ &module);
void defineCompiler(nb::module_ &module);
void defineDevices(nb::module_ &module);
void defineInterrupts();
void defineLauncher(nb::module_ &module);
void defineProfile(nb::module_ &module);
void defineSharing(nb::module_ &module);
void defineTransfers(nb::module_ &module);

} // namespace kern::python
