// How the runtime fails. Code inside it throws Error, and the C API turns that into a status and a message.
#pragma once

#include "kern-c/runtime.h"

#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>

namespace kern::runtime {

class Error : public std::runtime_error {
public:
  Error(kern_status status, const std::string &message) : std::runtime_error(message), status(status) {}

  kern_status status;
};

/// Joins strings and integers.
template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::string text;
  auto append = [&]<typename Part>(const Part &part) {
    if constexpr (std::is_integral_v<Part>)
      text += std::to_string(part);
    else
      text += part;
  };
  (append(parts), ...);
  return text;
}

/// Out of line and cold, so that a check costs the hot path one branch.
template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fail(kern_status status, const Parts &...parts) {
  throw Error(status, concat(parts...));
}

/// "1 axis", "2 axes".
inline std::string counted(size_t count, std::string_view one, std::string_view many) {
  return concat(count, " ", count == 1 ? one : many);
}

} // namespace kern::runtime
