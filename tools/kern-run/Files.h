// Reading inputs. Everything throws Failure.
#pragma once

#include "Array.h"

namespace kern::run {

/// Pipes work too.
std::string readFile(const std::string &path);

/// Whether both paths lead to one existing file.
bool isSameFile(const std::string &first, const std::string &second);

} // namespace kern::run
