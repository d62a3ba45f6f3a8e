#include "Profile.h"

#include <algorithm>

namespace kern::python {
namespace {

struct Listener {
  PyObject *spans;      ///< A list, which it owns.
  unsigned long thread; ///< 0 for all.

  [[nodiscard]] bool hearsThisThread() const { return thread == 0 || thread == PyThread_get_thread_ident(); }
};

/// The GIL guards it. It is never freed, since daemon threads may launch during exit.
std::vector<Listener> &listeners = *new std::vector<Listener>();

/// Appending may collect garbage, and so run code that changes the listeners.
void announce(nb::handle span) {
  std::vector<nb::list> lists;
  for (const Listener &listener : listeners)
    if (listener.hearsThisThread())
      lists.push_back(nb::borrow<nb::list>(listener.spans));
  for (nb::list &spans : lists)
    spans.append(span);
}

} // namespace

Span::Span() : isWanted(std::ranges::any_of(listeners, &Listener::hearsThisThread)) {}

void Span::keep(const char *name, const char *category, const Device &device, kern_stream *stream) {
  if (end.handle)
    announce(nb::make_tuple(name, category, nb::find(device), reinterpret_cast<uintptr_t>(stream), std::move(start),
                            std::move(end)));
}

void defineProfile(nb::module_ &module) {
  module.def("listen", [](const nb::list &spans, bool toAllThreads) {
    listeners.push_back({spans.inc_ref().ptr(), toAllThreads ? 0 : PyThread_get_thread_ident()});
  });
  module.def("stop_listening", [](const nb::list &spans) {
    if (auto found = std::ranges::find(listeners, spans.ptr(), &Listener::spans); found != listeners.end()) {
      listeners.erase(found);
      spans.dec_ref();
    }
  });
  module.def("announce", announce);
}

} // namespace kern::python
