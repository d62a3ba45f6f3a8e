// Numbers on the host: their types, their form as argument words, and their text.
#pragma once

#include "kern-c/runtime.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <xmmintrin.h>

namespace kern::runtime {

/// As the dialect spells it.
std::string_view scalarName(kern_scalar scalar);

/// In bytes; 0 for a record.
size_t scalarSize(kern_scalar scalar);

/// The word that passes `number` as a `scalar`, or nothing if that is an integer or bool that cannot hold it exactly.
std::optional<uint64_t> encodeNumber(const kern_argument &number, kern_scalar scalar);

/// The number in `word` as NumPy 2.3 prints it: a float with the fewest digits that identify it in its own type.
std::string formatNumber(uint64_t word, kern_scalar scalar);

/// While it lives, this thread rounds to nearest, keeps subnormals and traps on nothing. Loading a library that was
/// built with -ffast-math is enough to change those for a whole process.
class DefaultFloatMode {
public:
  DefaultFloatMode() {
    if ((saved & ~kStickyFlags) != kDefault)
      _mm_setcsr(kDefault);
  }
  ~DefaultFloatMode() {
    if (_mm_getcsr() != saved)
      _mm_setcsr(saved);
  }
  DefaultFloatMode(const DefaultFloatMode &) = delete;
  DefaultFloatMode &operator=(const DefaultFloatMode &) = delete;

private:
  static constexpr unsigned kDefault = 0x1f80;
  static constexpr unsigned kStickyFlags = 0x3f;
  unsigned saved = _mm_getcsr();
};

} // namespace kern::runtime
