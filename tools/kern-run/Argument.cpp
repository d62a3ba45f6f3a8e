// Parses numbers, shapes and the file names of an ARG.
#include "Argument.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <optional>

namespace kern::run {
namespace {

constexpr size_t kNone = std::string::npos;

template <typename Integer>
std::optional<Integer> parseInteger(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-"))
    text.remove_prefix(1);
  Integer value = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

/// Both the command line's names and the dialect's.
const ElementType *findType(std::string_view name) {
  const auto *found = std::ranges::find_if(
      kElementTypes, [&](const ElementType &type) { return name == type.name || name == type.spelling; });
  return found == kElementTypes.end() ? nullptr : found;
}

[[noreturn]] void refuseFit(const std::string &text, std::string_view type) {
  throw Failure(text + " does not fit " + std::string(type));
}

Number parseFloat(const std::string &text, const ElementType &type) {
  // Going through f64 would round an f32 twice.
  double value = type.scalar == KERN_F32 ? std::strtof(text.c_str(), nullptr) : std::strtod(text.c_str(), nullptr);
  if (type.scalar == KERN_F16)
    value = static_cast<_Float16>(value);
  if (std::isinf(value) && text.find_first_of("iI") == kNone)
    refuseFit(text, type.name);
  return {{KERN_ARGUMENT_FLOAT, {.f64 = value}}, type.spelling};
}

Number parseTyped(const std::string &text, const ElementType &type) {
  if (type.scalar == KERN_BOOL) {
    bool truth = text == "true" || text == "True" || text == "1";
    if (!truth && text != "false" && text != "False" && text != "0")
      throw Failure(quote(text) + " is not true or false");
    return {{KERN_ARGUMENT_UNSIGNED, {.u64 = truth}}, type.spelling};
  }
  if (!isNumber(text))
    throw Failure(quote(text) + " is not a number");
  if (type.kind == 'f')
    return parseFloat(text, type);
  if (text.find_first_not_of("+-0123456789") != kNone)
    throw Failure(text + " is not a decimal integer, as " + std::string(type.name) + " needs");
  size_t spareBits = 64 - 8 * type.size;
  if (type.kind == 'u') {
    if (auto value = parseInteger<uint64_t>(text); value && *value <= UINT64_MAX >> spareBits)
      return {{KERN_ARGUMENT_UNSIGNED, {.u64 = *value}}, type.spelling};
  } else if (auto value = parseInteger<int64_t>(text);
             value && *value >= INT64_MIN >> spareBits && *value <= INT64_MAX >> spareBits) {
    return {{KERN_ARGUMENT_SIGNED, {.i64 = *value}}, type.spelling};
  }
  refuseFit(text, type.name);
}

Number parseBare(const std::string &text) {
  if (text.find_first_not_of("+-0123456789") != kNone)
    return {parseFloat(text, kElementTypes[KERN_F64]).value, "!kern.weak"};
  bool needsU64 = !parseInteger<int64_t>(text) && parseInteger<uint64_t>(text);
  return parseTyped(text, kElementTypes[needsU64 ? KERN_U64 : KERN_I64]);
}

std::string outputAfter(const std::string &text, size_t colon) {
  if (colon + 1 == text.size())
    throw Failure("the name of the output is missing after the colon");
  return colon < text.size() ? text.substr(colon + 1) : "";
}

/// `text` has an opening bracket at `open`.
ArraySource parseZeros(const std::string &text, size_t open, const ElementType &type) {
  size_t close = text.find(']');
  if (close == kNone || (close + 1 < text.size() && text[close + 1] != ':'))
    throw Failure("expected a shape and an output, as in f32[512,512]:y.npy");
  ArraySource source{.zeros = {&type}, .output = outputAfter(text, close + 1)};
  if (close > open + 1)
    source.zeros.shape = parseExtents(text.substr(open + 1, close - open - 1));
  static_cast<void>(source.zeros.byteCount());
  return source;
}

/// The input is all of `text`, or what comes before one of its colons: whichever exists.
std::optional<ArraySource> splitAtInput(const std::string &text,
                                        const std::function<bool(const std::string &)> &exists) {
  std::optional<ArraySource> found;
  for (size_t end = 1; end <= text.size(); ++end) {
    if ((end < text.size() && text[end] != ':') || !exists(text.substr(0, end)))
      continue;
    if (found)
      throw Failure("the input could be " + quote(found->input) + " or " + quote(text.substr(0, end)) +
                    ", since both exist; rename one");
    found = {.input = text.substr(0, end), .output = outputAfter(text, end)};
  }
  return found;
}

} // namespace

bool isNumber(const std::string &text) {
  char *end = nullptr;
  std::strtod(text.c_str(), &end);
  // strtod also takes hexadecimal, which would turn 0x10 into a float.
  return !text.empty() && end == text.data() + text.size() && text.find_first_of("xX( \t\n\v\f\r") == kNone;
}

std::vector<int64_t> parseExtents(std::string_view text) {
  std::vector<int64_t> extents;
  for (size_t begin = 0, end = 0; begin <= text.size(); begin = end + 1) {
    end = std::min(text.find(',', begin), text.size());
    std::string_view item = text.substr(begin, end - begin);
    item.remove_prefix(std::min(item.find_first_not_of(' '), item.size()));
    std::optional<int64_t> extent = parseInteger<int64_t>(item.substr(0, item.find_last_not_of(' ') + 1));
    if (!extent || *extent < 0)
      throw Failure("expected whole numbers from 0 to 2^63 - 1 with commas between them, but found " + quote(item));
    extents.push_back(*extent);
  }
  return extents;
}

Argument parseArgument(const std::string &text, const std::function<bool(const std::string &)> &exists) {
  if (text.empty())
    throw Failure("it is empty");
  if (text == "true" || text == "false" || text == "True" || text == "False")
    return parseTyped(text, kElementTypes[KERN_BOOL]);
  if (isNumber(text))
    return parseBare(text);

  size_t mark = text.find_first_of("=[");
  const ElementType *type = mark == kNone ? nullptr : findType(text.substr(0, mark));
  // `f32=2.5` and `f32[4]` keep their meaning whatever files there are, but `f32=2.5.npy` may be a file.
  std::optional<ArraySource> file = splitAtInput(text, exists);
  if (file && (!type || file->input.ends_with(".npy")))
    return *file;
  if (type)
    return text[mark] == '=' ? Argument(parseTyped(text.substr(mark + 1), *type)) : parseZeros(text, mark, *type);

  // There is no such file. Name the likeliest, for the message of the attempt to read it.
  size_t suffix = text.find(".npy:");
  std::string input = text.substr(0, suffix != kNone ? suffix + 4 : text.find(':'));
  if (input.empty())
    throw Failure("the name of the input is missing before the colon");
  if (mark < input.size() && !input.ends_with(".npy"))
    throw Failure("there is no such file, and " + quote(text.substr(0, mark)) +
                  " is not a type; the types are bool, i8 to i64, u8 to u64, f16, f32 and f64");
  return ArraySource{.input = input, .output = input.size() < text.size() ? outputAfter(text, input.size()) : ""};
}

} // namespace kern::run
