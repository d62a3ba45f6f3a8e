// The runtime's handles and statuses, as C++ wants them.
#pragma once

#include "Array.h"

#include <memory>

namespace kern::run {

template <typename Object>
using Handle = std::unique_ptr<Object, void (*)(Object *)>;

/// Throws the runtime's message, after `prefix`, unless `status` is KERN_OK.
inline void check(kern_status status, const std::string &prefix = "") {
  if (status != KERN_OK)
    throw Failure(prefix + kern_last_error());
}

} // namespace kern::run
