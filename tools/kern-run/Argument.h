// The grammar of an ARG. Nothing here touches a file.
#pragma once

#include "Array.h"

#include <functional>
#include <variant>

namespace kern::run {

/// `3`, `2.5`, `true`, `f32=2.5`.
struct Number {
  kern_argument value;
  std::string_view type; ///< In the dialect.
};

/// `x.npy`, `x.npy:y.npy`, `f32[512,512]:y.npy`.
struct ArraySource {
  std::string input;  ///< Empty for zeros.
  ArrayType zeros;    ///< Their type.
  std::string output; ///< Empty if it is not saved.
};

using Argument = std::variant<Number, ArraySource>;

/// `exists` says whether a path names something, which settles what a colon means. Throws Failure.
Argument parseArgument(const std::string &text, const std::function<bool(const std::string &)> &exists);

/// Whether `text` is a bare number, and so not an option even if it starts with a minus.
bool isNumber(const std::string &text);

/// Reads `N[,N...]`, each from 0 to 2^63 - 1. Throws Failure.
std::vector<int64_t> parseExtents(std::string_view text);

} // namespace kern::run
