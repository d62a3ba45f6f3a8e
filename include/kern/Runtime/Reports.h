// Turns what kernels leave in the error record and the print log into text.
#pragma once

#include "kern/Runtime/Device.h"

namespace kern::runtime {

/// The modules that a stream has launched since its last wait. It keeps their code and their sites alive.
class ModuleSet {
public:
  void insert(const std::shared_ptr<const Module> &module);
  /// Keeps its capacity, so that launching and waiting in turn allocates nothing.
  void clear() { modules.clear(); }
  [[nodiscard]] bool empty() const { return modules.empty(); }
  /// Null if no module has a site with that id.
  [[nodiscard]] const format::Site *findSite(uint64_t id) const;

private:
  std::vector<std::shared_ptr<const Module>> modules; ///< In the order of their tags.
};

/// The place, kernel, message and call chain of a failure.
std::string describeFailure(const ErrorRecord &record, const ModuleSet &modules);

/// The same for a site in a "kernel" or a "program".
std::string describeSite(const format::Site &site, const char *routine, const uint64_t *values);

/// The lines in the log, which is left zeroed.
std::string drainLog(PrintLog &log, const ModuleSet &modules);

} // namespace kern::runtime
