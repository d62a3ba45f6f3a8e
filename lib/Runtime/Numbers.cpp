// Converts numbers to argument words, and words to text.
#include "kern/Runtime/Numbers.h"

#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>

namespace kern::runtime {
namespace {

struct ScalarTraits {
  std::string_view name;
  size_t size;
  int64_t min;  ///< Of an integer.
  uint64_t max; ///< Of an integer.
};

constexpr std::array<ScalarTraits, KERN_RECORD + 1> kScalars = {{
    {"i1", 1, 0, 1},
    {"si8", 1, INT8_MIN, INT8_MAX},
    {"si16", 2, INT16_MIN, INT16_MAX},
    {"si32", 4, INT32_MIN, INT32_MAX},
    {"si64", 8, INT64_MIN, INT64_MAX},
    {"ui8", 1, 0, UINT8_MAX},
    {"ui16", 2, 0, UINT16_MAX},
    {"ui32", 4, 0, UINT32_MAX},
    {"ui64", 8, 0, UINT64_MAX},
    {"f16", 2},
    {"f32", 4},
    {"f64", 8},
    {"a struct", 0},
}};

template <typename Float>
Float roundTo(const kern_argument &number) {
  if (number.kind == KERN_ARGUMENT_FLOAT)
    return static_cast<Float>(number.as.f64);
  return number.kind == KERN_ARGUMENT_SIGNED ? static_cast<Float>(number.as.i64) : static_cast<Float>(number.as.u64);
}

/// An integer that f64 would round is infinite in f16 either way, so going through f64 still rounds once.
uint16_t halfBits(double value) { return std::bit_cast<uint16_t>(static_cast<_Float16>(value)); }

std::optional<uint64_t> encodeInteger(const kern_argument &number, const ScalarTraits &traits) {
  uint64_t word = 0;
  bool negative = false;
  if (number.kind == KERN_ARGUMENT_FLOAT) {
    double value = number.as.f64;
    if (value != std::trunc(value) || value < -0x1p63 || value >= 0x1p64)
      return std::nullopt;
    negative = value < 0;
    word = negative ? static_cast<uint64_t>(static_cast<int64_t>(value)) : static_cast<uint64_t>(value);
  } else if (number.kind == KERN_ARGUMENT_SIGNED) {
    negative = number.as.i64 < 0;
    word = number.as.i64;
  } else {
    word = number.as.u64;
  }
  bool fits = negative ? static_cast<int64_t>(word) >= traits.min : word <= traits.max;
  return fits ? std::optional(word) : std::nullopt;
}

/// As "1.5e+03", with the fewest digits that read back as `value` unless a precision is given.
template <typename Float, typename... Precision>
std::string scientific(Float value, Precision... precision) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, precision...).ptr};
}

double parse(const std::string &text) {
  double value = 0;
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

/// The same for a value of f16 that is not negative, which to_chars does not take.
std::string scientificHalf(double value) {
  for (int precision = 0;; ++precision) {
    std::string nearest = scientific(value, precision);
    if (halfBits(parse(nearest)) == halfBits(value))
      return nearest;
    // The gap above a power of two is twice that below, so the next decimal up may do where the nearest does not.
    double unit = std::pow(10.0, std::stoi(nearest.substr(nearest.find('e') + 1)) - precision);
    std::string above = scientific(parse(nearest) + unit, precision);
    if (halfBits(parse(above)) == halfBits(value))
      return above;
  }
}

/// Turns "1.5e+03" into "1500.0".
std::string withoutExponent(const std::string &text) {
  size_t mark = text.find('e');
  int exponent = std::stoi(text.substr(mark + 1));
  std::string digits = text.substr(0, mark);
  std::erase(digits, '.');
  if (exponent < 0)
    return "0." + std::string(-exponent - 1, '0') + digits;
  size_t whole = exponent + 1;
  if (digits.size() <= whole)
    digits.resize(whole + 1, '0');
  return digits.insert(whole, ".");
}

/// NumPy shows an exponent below 1e-4, and from a `limit` that depends on the type.
template <typename Float>
std::string formatFloat(Float value, std::string (*shortest)(Float), double limit) {
  if (std::isnan(value))
    return "nan";
  std::string sign = std::signbit(value) ? "-" : "";
  if (std::isinf(value))
    return sign + "inf";
  double size = std::abs(value);
  std::string text = shortest(std::abs(value));
  return sign + (size == 0 || (size >= 1e-4 && size < limit) ? withoutExponent(text) : text);
}

} // namespace

std::string_view scalarName(kern_scalar scalar) {
  return static_cast<size_t>(scalar) < kScalars.size() ? kScalars[scalar].name : "an unknown type";
}

size_t scalarSize(kern_scalar scalar) { return kScalars[scalar].size; }

std::optional<uint64_t> encodeNumber(const kern_argument &number, kern_scalar scalar) {
  switch (scalar) {
  case KERN_F16:
    return halfBits(roundTo<double>(number));
  case KERN_F32:
    return std::bit_cast<uint32_t>(roundTo<float>(number));
  case KERN_F64:
    return std::bit_cast<uint64_t>(roundTo<double>(number));
  default:
    return encodeInteger(number, kScalars[scalar]);
  }
}

std::string formatNumber(uint64_t word, kern_scalar scalar) {
  switch (scalar) {
  case KERN_BOOL:
    return word != 0 ? "True" : "False";
  case KERN_F16:
    return formatFloat<double>(std::bit_cast<_Float16>(static_cast<uint16_t>(word)), scientificHalf, 1e3);
  case KERN_F32:
    return formatFloat(std::bit_cast<float>(static_cast<uint32_t>(word)), scientific<float>, 1e6);
  case KERN_F64:
    return formatFloat(std::bit_cast<double>(word), scientific<double>, 1e16);
  default:
    return kScalars[scalar].min < 0 ? std::to_string(static_cast<int64_t>(word)) : std::to_string(word);
  }
}

} // namespace kern::runtime
