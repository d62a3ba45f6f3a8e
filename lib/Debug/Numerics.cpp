// Exact ops are computed in their own type. The others call the host's libm in a wider one, and round once.
#include "Numerics.h"

#include "llvm/ADT/StringSwitch.h"

#include <bit>
#include <cmath>

namespace kern::debug {
namespace {

using Half = _Float16;

template <typename T>
using BitsOf = std::conditional_t<sizeof(T) == 2, uint16_t, std::conditional_t<sizeof(T) == 4, uint32_t, uint64_t>>;

template <typename T>
T fromWord(uint64_t word) {
  return std::bit_cast<T>(static_cast<BitsOf<T>>(word));
}

/// Floats are rounded to T. Truths and integers stay as they are.
template <typename T, typename Result>
uint64_t toWord(Result result) {
  if constexpr (std::is_integral_v<Result>)
    return static_cast<uint64_t>(result);
  else
    return std::bit_cast<BitsOf<T>>(static_cast<T>(result));
}

/// `Body`, a lambda of one to three values of `Computed`, on registers that hold values of T.
template <typename T, typename Computed, typename Body>
uint64_t apply(uint64_t x, uint64_t y, uint64_t z) {
  auto value = [](uint64_t word) { return static_cast<Computed>(fromWord<T>(word)); };
  if constexpr (std::is_invocable_v<Body, Computed>)
    return toWord<T>(Body()(value(x)));
  else if constexpr (std::is_invocable_v<Body, Computed, Computed>)
    return toWord<T>(Body()(value(x), value(y)));
  else
    return toWord<T>(Body()(value(x), value(y), value(z)));
}

template <typename Choose>
Function byFloatType(mlir::Type type, Choose choose) {
  if (type.isF16())
    return choose(Half());
  return type.isF32() ? choose(float()) : choose(double());
}

//===----------------------------------------------------------------------===//
// Integers
//===----------------------------------------------------------------------===//

enum class Rounding : uint8_t { TowardZero, Down, Up };

/// The quotient and the remainder.
template <typename T>
std::pair<uint64_t, uint64_t> divide(T x, T y, Rounding rounding) {
  if (y == 0)
    return {0, 0};
  if (std::is_signed_v<T> && y == static_cast<T>(-1)) // The least value would trap.
    return {-static_cast<uint64_t>(x), 0};
  T quotient = x / y;
  T remainder = x % y;
  bool isNegative = std::cmp_less(x, 0) != std::cmp_less(y, 0);
  if (remainder != 0 && rounding == Rounding::Down && isNegative)
    return {quotient - 1, remainder + y};
  return {quotient + (remainder != 0 && rounding == Rounding::Up && !isNegative), remainder};
}

template <typename T>
uint64_t power(T x, T y) {
  if (std::cmp_less(y, 0) && x != 1 && x != static_cast<T>(-1))
    return 0;
  uint64_t result = 1;
  for (uint64_t base = x, exponent = y; exponent != 0; exponent /= 2, base *= base)
    result *= exponent % 2 != 0 ? base : 1;
  return result;
}

template <typename T>
Function integerFunction(llvm::StringRef name) {
  using Twice = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
  using Word = uint64_t;
  auto of = []<typename Body>(Body) -> Function { return apply<T, T, Body>; };
  static constexpr auto kLowBits = [](Word x, Word bits) { return x << (64 - bits) >> (64 - bits); };
  return llvm::StringSwitch<Function>(name)
      .Case("add", of([](Word x, Word y) { return x + y; }))
      .Case("sub", of([](Word x, Word y) { return x - y; }))
      .Case("mul", of([](Word x, Word y) { return x * y; }))
      .Case("and", of([](T x, T y) { return x & y; }))
      .Case("or", of([](T x, T y) { return x | y; }))
      .Case("xor", of([](T x, T y) { return x ^ y; }))
      .Case("not", of([](T x) { return ~x; }))
      .Case("neg", of([](Word x) { return -x; }))
      .Case("abs", of([](T x) { return std::cmp_less(x, 0) ? -static_cast<Word>(x) : static_cast<Word>(x); }))
      .Cases({"min", "fmin"}, of([](T x, T y) { return std::min(x, y); }))
      .Cases({"max", "fmax"}, of([](T x, T y) { return std::max(x, y); }))
      .Case("div", of([](T x, T y) { return divide(x, y, Rounding::TowardZero).first; }))
      .Case("fmod", of([](T x, T y) { return divide(x, y, Rounding::TowardZero).second; }))
      .Case("floordiv", of([](T x, T y) { return divide(x, y, Rounding::Down).first; }))
      .Case("mod", of([](T x, T y) { return divide(x, y, Rounding::Down).second; }))
      .Case("ceildiv", of([](T x, T y) { return divide(x, y, Rounding::Up).first; }))
      .Case("pow", of([](T x, T y) { return power(x, y); }))
      .Case("shl", of([](Word x, Word y) { return y < 64 ? x << y : 0; }))
      .Case("shr", of([](T x, Word y) { return y < 64 ? x >> y : x >> 63 >> 1; }))
      .Case("popcount", of([](Word x, Word, Word bits) { return std::popcount(kLowBits(x, bits)); }))
      .Case("clz", of([](Word x, Word, Word bits) { return bits - std::bit_width(kLowBits(x, bits)); }))
      .Case("ctz", of([](Word x, Word, Word bits) { return std::min<Word>(std::countr_zero(x), bits); }))
      .Case("mul_hi", of([](T x, T y, Word bits) { return static_cast<Word>(static_cast<Twice>(x) * y >> bits); }))
      .Default(nullptr);
}

//===----------------------------------------------------------------------===//
// Floats
//===----------------------------------------------------------------------===//

/// The quotient and the remainder, as NumPy's divmod gives them.
template <typename T>
std::pair<T, T> floorDivide(T x, T y) {
  T remainder = std::fmod(x, y);
  if (y == 0)
    return {x / y, remainder};
  T quotient = (x - remainder) / y;
  if (remainder == 0) {
    remainder = std::copysign(T(0), y);
  } else if ((remainder < 0) != (y < 0)) {
    remainder += y;
    quotient -= 1;
  }
  if (quotient == 0)
    return {std::copysign(T(0), x / y), remainder};
  T whole = std::floor(quotient);
  return {quotient - whole > T(0.5) ? whole + 1 : whole, remainder};
}

template <typename T>
T lesser(T x, T y) {
  return std::isnan(x) || x < y || (x == y && std::signbit(x)) ? x : y;
}

template <typename T>
uint64_t neighbour(uint64_t from, uint64_t toward, uint64_t) {
  auto x = static_cast<double>(fromWord<T>(from));
  auto y = static_cast<double>(fromWord<T>(toward));
  if (std::isnan(x) || std::isnan(y) || x == y)
    return std::isnan(x) ? from : toward;
  if (x == 0)
    return toWord<T>(std::copysign(0.0, y)) + 1;
  return (x < y) == (x > 0) ? from + 1 : from - 1;
}

template <typename T>
uint64_t scale(uint64_t x, uint64_t y, uint64_t) {
  // Within this, a long double is exact; past it, the result of any type is 0 or infinite already.
  constexpr int64_t kFarthest = 5000;
  auto exponent = static_cast<int>(std::clamp(static_cast<int64_t>(y), -kFarthest, kFarthest));
  return toWord<T>(std::ldexp(static_cast<long double>(fromWord<T>(x)), exponent));
}

template <typename T>
Function exactFunction(llvm::StringRef name) {
  using F = std::conditional_t<std::is_same_v<T, Half>, float, T>;
  auto of = []<typename Body>(Body) -> Function { return apply<T, F, Body>; };
  constexpr uint64_t kSign = uint64_t{1} << (8 * sizeof(T) - 1);
  return llvm::StringSwitch<Function>(name)
      .Case("add", of([](F x, F y) { return x + y; }))
      .Case("sub", of([](F x, F y) { return x - y; }))
      .Case("mul", of([](F x, F y) { return x * y; }))
      .Case("div", of([](F x, F y) { return x / y; }))
      .Case("eq", of([](F x, F y) { return x == y; }))
      .Case("lt", of([](F x, F y) { return x < y; }))
      .Case("le", of([](F x, F y) { return x <= y; }))
      .Case("floordiv", of([](F x, F y) { return floorDivide(x, y).first; }))
      .Case("mod", of([](F x, F y) { return floorDivide(x, y).second; }))
      .Case("fmod", of([](F x, F y) { return std::fmod(x, y); }))
      .Case("ieee_remainder", of([](F x, F y) { return std::remainder(x, y); }))
      .Case("min", of([](F x, F y) { return lesser(x, y); }))
      .Case("max", of([](F x, F y) { return -lesser(-x, -y); }))
      .Case("fmin", of([](F x, F y) { return std::isnan(x) ? y : lesser(x, std::isnan(y) ? x : y); }))
      .Case("fmax", of([](F x, F y) { return std::isnan(x) ? y : -lesser(-x, std::isnan(y) ? -x : -y); }))
      .Case("fma", of([](F x, F y, F z) { return std::fma(x, y, z); }))
      .Case("sqrt", of([](F x) { return std::sqrt(x); }))
      .Case("floor", of([](F x) { return std::floor(x); }))
      .Case("ceil", of([](F x) { return std::ceil(x); }))
      .Case("trunc", of([](F x) { return std::trunc(x); }))
      .Case("rint", of([](F x) { return std::rint(x); }))
      .Case("isnan", of([](F x) { return std::isnan(x); }))
      .Case("isinf", of([](F x) { return std::isinf(x); }))
      .Case("isfinite", of([](F x) { return std::isfinite(x); }))
      .Case("frexp", of([](F x) {
              int exponent = 0;
              return std::frexp(x, &exponent);
            }))
      .Case("frexp.1", of([](F x) { return x != 0 && std::isfinite(x) ? std::ilogb(x) + 1 : 0; }))
      .Case("modf", of([](F x) { return std::copysign(std::isinf(x) ? 0 : x - std::trunc(x), x); }))
      .Case("modf.1", of([](F x) { return std::trunc(x); }))
      .Case(
          "neg", +[](uint64_t x, uint64_t, uint64_t) { return x ^ kSign; })
      .Case(
          "abs", +[](uint64_t x, uint64_t, uint64_t) { return x & ~kSign; })
      .Case(
          "signbit", +[](uint64_t x, uint64_t, uint64_t) { return x / kSign; })
      .Case(
          "copysign", +[](uint64_t x, uint64_t y, uint64_t) { return (x & ~kSign) | (y & kSign); })
      .Case("nextafter", neighbour<T>)
      .Case("ldexp", scale<T>)
      .Default(nullptr);
}

template <typename T>
Function mathFunction(llvm::StringRef name) {
  using F = std::conditional_t<std::is_same_v<T, double>, long double, double>;
  auto of = []<typename Body>(Body) -> Function { return apply<T, F, Body>; };
  return llvm::StringSwitch<Function>(name)
      .Case("sin", of([](F x) { return std::sin(x); }))
      .Case("cos", of([](F x) { return std::cos(x); }))
      .Case("tan", of([](F x) { return std::tan(x); }))
      .Case("asin", of([](F x) { return std::asin(x); }))
      .Case("acos", of([](F x) { return std::acos(x); }))
      .Case("atan", of([](F x) { return std::atan(x); }))
      .Case("sinh", of([](F x) { return std::sinh(x); }))
      .Case("cosh", of([](F x) { return std::cosh(x); }))
      .Case("tanh", of([](F x) { return std::tanh(x); }))
      .Case("asinh", of([](F x) { return std::asinh(x); }))
      .Case("acosh", of([](F x) { return std::acosh(x); }))
      .Case("atanh", of([](F x) { return std::atanh(x); }))
      .Case("exp", of([](F x) { return std::exp(x); }))
      .Case("exp2", of([](F x) { return std::exp2(x); }))
      .Case("expm1", of([](F x) { return std::expm1(x); }))
      .Case("log", of([](F x) { return std::log(x); }))
      .Case("log2", of([](F x) { return std::log2(x); }))
      .Case("log10", of([](F x) { return std::log10(x); }))
      .Case("log1p", of([](F x) { return std::log1p(x); }))
      .Case("cbrt", of([](F x) { return std::cbrt(x); }))
      .Case("rsqrt", of([](F x) { return 1 / std::sqrt(x); }))
      .Case("erf", of([](F x) { return std::erf(x); }))
      .Case("erfc", of([](F x) { return std::erfc(x); }))
      .Case("gamma", of([](F x) { return std::tgamma(x); }))
      .Case("lgamma", of([](F x) {
              int sign = 0; // The plain lgamma leaves it in a global variable.
              return lgammal_r(x, &sign);
            }))
      .Case("pow", of([](F x, F y) { return std::pow(x, y); }))
      .Case("atan2", of([](F x, F y) { return std::atan2(x, y); }))
      .Case("hypot", of([](F x, F y) { return std::hypot(x, y); }))
      .Default(nullptr);
}

//===----------------------------------------------------------------------===//
// Conversions
//===----------------------------------------------------------------------===//

template <typename From, typename To>
uint64_t convert(uint64_t x, uint64_t, uint64_t) {
  return toWord<To>(static_cast<To>(fromWord<From>(x)));
}

template <typename From, typename To>
uint64_t saturate(uint64_t word, uint64_t bits, uint64_t) {
  auto x = static_cast<double>(fromWord<From>(word));
  To most = std::numeric_limits<To>::max() >> (64 - bits);
  To least = std::numeric_limits<To>::min() >> (64 - bits);
  if (std::isnan(x))
    return 0;
  if (x >= static_cast<double>(most))
    return most;
  return x <= static_cast<double>(least) ? least : static_cast<To>(x);
}

} // namespace

Width widthOf(mlir::Type scalar) {
  unsigned bits = scalar.isIndex() ? 64 : scalar.getIntOrFloatBitWidth();
  return {static_cast<uint8_t>(64 - bits), scalar.isSignedInteger()};
}

Function findIntegerFunction(llvm::StringRef name, bool isSigned) {
  return isSigned ? integerFunction<int64_t>(name) : integerFunction<uint64_t>(name);
}

Function findFloatFunction(llvm::StringRef name, mlir::Type type) {
  return byFloatType(type, [&]<typename T>(T) {
    Function exact = exactFunction<T>(name);
    return exact ? exact : mathFunction<T>(name);
  });
}

Function findCastToFloat(mlir::Type from, bool isSigned, mlir::Type to) {
  return byFloatType(to, [&]<typename To>(To) -> Function {
    if (isFloat(from))
      return byFloatType(from, []<typename From>(From) -> Function { return convert<From, To>; });
    return isSigned ? convert<int64_t, To> : convert<uint64_t, To>;
  });
}

Function findCastToInteger(mlir::Type from, bool isSigned) {
  return byFloatType(from, [&]<typename From>(From) -> Function {
    return isSigned ? saturate<From, int64_t> : saturate<From, uint64_t>;
  });
}

} // namespace kern::debug
