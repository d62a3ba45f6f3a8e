// The module kern._native. python/kern/_native.pyi describes its names.
#define KERN_DEFINE_NUMPY_API
#include "Support.h"

NB_MODULE(_native, module) {
  using namespace kern::python;
  if (PyArray_ImportNumPyAPI() < 0)
    throw nb::python_error();
  nb::set_leak_warnings(false); // Devices live as long as the process.
  module.attr("version") = KERN_VERSION;
  defineCompiler(module);
  defineDevices(module);
  defineArrays(module);
  defineArtifacts(module);
  defineTransfers(module);
  defineSharing(module);
  defineProfile(module);
  defineInterrupts();
  defineBindings(module);
  defineLauncher(module);
}
