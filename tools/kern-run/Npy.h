// NumPy's .npy format, to and from bytes. Nothing here touches a file.
#pragma once

#include "Array.h"

namespace kern::run {

inline constexpr std::string_view kNpyMagic = "\x93NUMPY";

struct NpyArray {
  ArrayType type;
  std::string data; ///< In C order and this machine's byte order. A bool is 0 or 1.
};

/// Reads the contents of a file of format 1 to 3. Throws Failure, with the cause but no file name.
NpyArray decodeNpy(std::string file);

/// What goes before the data of such an array in a file.
std::string encodeNpyHeader(const ArrayType &type);

} // namespace kern::run
