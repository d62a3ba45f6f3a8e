// What drivers inherit.
#include "kern/Runtime/Driver.h"

#include <fstream>
#include <limits>

namespace kern::runtime {

Capacity Backend::capacity() {
  // Unlike sysinfo's free memory, MemAvailable counts the file cache that the system would give up.
  Capacity host{};
  std::ifstream lines("/proc/meminfo");
  std::string key;
  for (uint64_t kibibytes = 0; lines >> key >> kibibytes; lines.ignore(std::numeric_limits<int>::max(), '\n')) {
    if (key == "MemTotal:")
      host.total = kibibytes << 10;
    else if (key == "MemAvailable:")
      host.available = kibibytes << 10;
  }
  return host;
}

} // namespace kern::runtime
