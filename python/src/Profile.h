// Puts events round work while a `kern.profile()` is open. _profile.py makes sense of them.
#pragma once

#include "Devices.h"

namespace kern::python {

/// One piece of work. It does nothing unless a profile is listening to this thread.
class Span {
public:
  Span();

  /// Calls `queue`, which gives a status. It needs no GIL.
  template <typename Queue>
  kern_status around(kern_stream *stream, const Queue &queue) {
    if (!isWanted)
      return queue();
    kern_event_record(stream, &start.handle);
    kern_status status = queue();
    if (status == KERN_OK && start.handle)
      kern_event_record(stream, &end.handle);
    return status;
  }

  /// Hands it to the profiles, if it ran. `stream` is the one that the user knows.
  void keep(const char *name, const char *category, const Device &device, kern_stream *stream);

private:
  bool isWanted;
  Event start;
  Event end;
};

/// Queues work without the GIL, as one span.
template <typename Queue>
kern_status profiled(const char *name, const char *category, const Stream &stream, const Queue &queue) {
  Span span;
  kern_status status = withoutGil([&] { return span.around(stream.handle, queue); });
  span.keep(name, category, stream.device, stream.handle);
  return status;
}

} // namespace kern::python
