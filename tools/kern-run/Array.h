// Element types and arrays, as the command line and .npy files name them.
#pragma once

#include "kern-c/runtime.h"

#include <array>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace kern::run {

/// A fault in what the user gave. Its text is the whole message.
struct Failure : std::runtime_error {
  using runtime_error::runtime_error;
};

inline std::string quote(std::string_view text) { return "'" + std::string(text) + "'"; }

struct ElementType {
  kern_scalar scalar;
  std::string_view name;     ///< On the command line.
  std::string_view spelling; ///< In the dialect.
  char kind;                 ///< NumPy's letter.
  size_t size;               ///< In bytes.
};

/// In the order of kern_scalar.
inline constexpr std::array<ElementType, 12> kElementTypes = {{
    {KERN_BOOL, "bool", "i1", 'b', 1},
    {KERN_I8, "i8", "si8", 'i', 1},
    {KERN_I16, "i16", "si16", 'i', 2},
    {KERN_I32, "i32", "si32", 'i', 4},
    {KERN_I64, "i64", "si64", 'i', 8},
    {KERN_U8, "u8", "ui8", 'u', 1},
    {KERN_U16, "u16", "ui16", 'u', 2},
    {KERN_U32, "u32", "ui32", 'u', 4},
    {KERN_U64, "u64", "ui64", 'u', 8},
    {KERN_F16, "f16", "f16", 'f', 2},
    {KERN_F32, "f32", "f32", 'f', 4},
    {KERN_F64, "f64", "f64", 'f', 8},
}};

/// The type of a dense array in C order.
struct ArrayType {
  const ElementType *element = nullptr;
  std::vector<int64_t> shape;

  /// Fails if the array has too many axes or bytes for kern.
  [[nodiscard]] size_t byteCount() const {
    if (shape.size() > 8)
      throw Failure("the array has " + std::to_string(shape.size()) + " axes, but kern takes 8 at most");
    // As in NumPy, an axis of 0 does not excuse the others.
    auto bytes = static_cast<int64_t>(element->size);
    bool empty = false;
    for (int64_t extent : shape) {
      empty |= extent == 0;
      if (extent != 0 && __builtin_mul_overflow(bytes, extent, &bytes))
        throw Failure("the array's shape is too large for any memory");
    }
    return empty ? 0 : bytes;
  }
};

} // namespace kern::run
