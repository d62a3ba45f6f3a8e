#include "Interrupts.h"

#include <atomic>
#include <csignal>
#include <ctime>
#include <dlfcn.h>

namespace kern::python {
namespace {

std::atomic<kern_stream *> running = nullptr;
std::atomic<int> handlersAtWork = 0;
void (*pythonsHandler)(int) = nullptr;

PyObject *getSignal = nullptr;
PyObject *raisesInterrupt = nullptr;
PyObject *signalNumber = nullptr;

void onInterrupt(int signal) {
  pythonsHandler(signal);
  ++handlersAtWork;
  if (kern_stream *stream = running)
    kern_stream_interrupt(stream);
  --handlersAtWork;
}

void *libraryOf(void *function) {
  Dl_info found{};
  return dladdr(function, &found) != 0 ? found.dli_fbase : nullptr;
}

/// Each call of signal.signal puts Python's handler back, as notebooks do for every cell. Asking the system takes
/// longer than a launch, so that is done once for each tick of its clock. Another library's handler is left alone.
void wrapPythonsHandler() {
  static timespec checked{};
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  if (now.tv_nsec == checked.tv_nsec && now.tv_sec == checked.tv_sec)
    return;
  checked = now;
  struct sigaction action{};
  if (sigaction(SIGINT, nullptr, &action) != 0 || action.sa_handler == onInterrupt ||
      libraryOf(reinterpret_cast<void *>(action.sa_handler)) != libraryOf(reinterpret_cast<void *>(PyErr_CheckSignals)))
    return;
  pythonsHandler = action.sa_handler;
  action.sa_handler = onInterrupt;
  sigaction(SIGINT, &action, nullptr);
}

} // namespace

Interruptible::Interruptible(const Device &device, kern_stream *stream) {
  thread_local const bool isMain = gettid() == getpid();
  if (!device.info.shares_host_memory || !isMain ||
      !own(PyObject_CallOneArg(getSignal, signalNumber)).is(raisesInterrupt))
    return;
  wrapPythonsHandler();
  running.store(stream, std::memory_order_release);
  isArmed = true;
}

/// The stream may be destroyed next, and the handler may be on another thread.
Interruptible::~Interruptible() {
  if (!isArmed)
    return;
  running = nullptr;
  while (handlersAtWork != 0) {
  }
}

void defineInterrupts() {
  nb::module_ signals = nb::module_::import_("_signal");
  getSignal = nb::getattr(signals, "getsignal").release().ptr();
  raisesInterrupt = nb::getattr(signals, "default_int_handler").release().ptr();
  signalNumber = nb::int_(SIGINT).release().ptr();
}

} // namespace kern::python
