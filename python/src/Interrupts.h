// Lets Ctrl-C end a launch on the CPU, during which Python cannot run its own handler.
#pragma once

#include "Devices.h"

namespace kern::python {

/// While it lives, SIGINT interrupts the stream. It does so only on the main thread, and only while the signal would
/// raise KeyboardInterrupt: under any other handler the program may go on, and needs its results.
class Interruptible {
public:
  Interruptible(const Device &device, kern_stream *stream);
  Interruptible(const Interruptible &) = delete;
  Interruptible &operator=(const Interruptible &) = delete;
  ~Interruptible();

private:
  bool isArmed = false;
};

} // namespace kern::python
