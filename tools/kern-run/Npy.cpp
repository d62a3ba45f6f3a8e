// A .npy file is a magic string, a version, the length of the header, the header as a Python dict, and the data.
#include "Npy.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <optional>

namespace kern::run {
namespace {

static_assert(std::endian::native == std::endian::little);

[[noreturn]] void damaged(const std::string &reason) { throw Failure("the .npy file is damaged: " + reason); }

struct Header {
  ArrayType type;
  bool bigEndian = false;
  bool fortranOrder = false;
};

/// `descr` is as NumPy's dtype.str gives it, such as "<f4".
const ElementType &findElement(std::string_view descr) {
  std::string_view code = descr;
  if (code.find_first_of("<>|=") == 0)
    code.remove_prefix(1);
  for (const ElementType &element : kElementTypes)
    if (code == element.kind + std::to_string(element.size))
      return element;

  constexpr std::array<std::pair<char, std::string_view>, 8> kOthers = {{
      {'c', "complex numbers"},
      {'f', "long doubles"},
      {'O', "Python objects"},
      {'S', "strings"},
      {'U', "strings"},
      {'V', "raw bytes"},
      {'M', "dates"},
      {'m', "time spans"},
  }};
  for (auto [kind, what] : kOthers)
    if (code.starts_with(kind) && (kind != 'f' || code == "f12" || code == "f16"))
      throw Failure("the array holds " + std::string(what) + " (dtype " + quote(descr) +
                    "), but kern-run takes only bool, integers, and floats of 16 to 64 bits");
  damaged("its header names an unknown dtype");
}

class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  Header parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> fortranOrder;
    std::optional<std::vector<int64_t>> shape;
    expect("{");
    parseList("}", [&] {
      std::string_view key = parseString();
      expect(":");
      if (key == "descr") {
        if (accept("["))
          throw Failure("the array has a structured dtype, which kern-run does not take; save each field by itself");
        descr = parseString();
      } else if (key == "fortran_order") {
        fortranOrder = accept("True");
        if (!*fortranOrder)
          expect("False");
      } else if (key == "shape") {
        shape.emplace();
        expect("(");
        parseList(")", [&] { shape->push_back(parseExtent()); });
      } else {
        damaged("its header has an unknown key");
      }
    });
    skipSpace();
    if (!rest.empty())
      damaged("its header goes on after the closing brace");
    if (!descr || !fortranOrder || !shape)
      damaged("its header lacks 'descr', 'fortran_order' or 'shape'");
    return {{&findElement(*descr), std::move(*shape)}, descr->starts_with('>'), *fortranOrder};
  }

private:
  void skipSpace() { rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size())); }

  bool accept(std::string_view token) {
    skipSpace();
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token))
      damaged("expected " + quote(token) + " in its header");
  }

  template <typename ParseItem>
  void parseList(std::string_view close, const ParseItem &parseItem) {
    while (!accept(close)) {
      parseItem();
      if (!accept(","))
        return expect(close);
    }
  }

  std::string_view parseString() {
    skipSpace();
    size_t end = rest.find_first_of("'\"") == 0 ? rest.find(rest[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos)
      damaged("expected a string in its header");
    std::string_view text = rest.substr(1, end - 1);
    rest.remove_prefix(end + 1);
    return text;
  }

  int64_t parseExtent() {
    skipSpace();
    int64_t extent = 0;
    auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), extent);
    if (error != std::errc() || extent < 0)
      damaged("its shape holds something other than numbers from 0 to 2^63 - 1");
    rest.remove_prefix(end - rest.data());
    accept("L"); // Python 2 marked long integers.
    return extent;
  }

  std::string_view rest;
};

/// The header's text. What follows it in `file` is the data.
std::string_view findHeader(std::string_view file) {
  if (file.empty())
    throw Failure("the file is empty, so it is not a .npy file");
  if (file.starts_with("PK"))
    throw Failure("it is a .npz or zip archive, not a .npy file; unzip it, or save the one array with numpy.save");
  if (!file.starts_with(kNpyMagic) && !kNpyMagic.starts_with(file))
    throw Failure("it is not a .npy file: it does not start as those from numpy.save do");
  auto take = [&](size_t size) {
    if (size > file.size())
      damaged("it is cut short within its header");
    std::string_view part = file.substr(0, size);
    file.remove_prefix(size);
    return part;
  };
  take(kNpyMagic.size());
  unsigned major = static_cast<uint8_t>(take(1)[0]);
  unsigned minor = static_cast<uint8_t>(take(1)[0]);
  if (major < 1 || major > 3 || minor != 0)
    throw Failure("the .npy file has format version " + std::to_string(major) + "." + std::to_string(minor) +
                  ", but kern-run reads 1.0, 2.0 and 3.0");
  uint32_t length = 0;
  std::string_view field = take(major == 1 ? 2 : 4);
  std::memcpy(&length, field.data(), field.size());
  return take(length);
}

std::string toCOrder(const std::string &data, const ArrayType &type) {
  size_t size = type.element->size;
  std::vector<size_t> strides;
  for (size_t stride = size; int64_t extent : type.shape) {
    strides.push_back(stride);
    stride *= extent;
  }
  std::string result(data.size(), '\0');
  std::vector<int64_t> index(type.shape.size());
  for (size_t to = 0, from = 0; to < data.size(); to += size) {
    std::memcpy(&result[to], &data[from], size);
    for (size_t axis = index.size(); axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < type.shape[axis])
        break;
      from -= strides[axis] * index[axis];
      index[axis] = 0;
    }
  }
  return result;
}

} // namespace

NpyArray decodeNpy(std::string file) {
  std::string_view text = findHeader(file);
  Header header = HeaderParser(text).parse();
  size_t start = text.data() + text.size() - file.data();
  size_t size = header.type.byteCount();
  if (size > file.size() - start)
    damaged("it is cut short; its shape needs " + std::to_string(size) + " bytes of data, but it has " +
            std::to_string(file.size() - start));
  // Like numpy.load, this ignores whatever follows the array.
  std::string data = std::move(file.erase(start + size).erase(0, start));

  const ElementType &element = *header.type.element;
  if (header.bigEndian)
    for (char *item = data.data(); item != data.data() + size; item += element.size)
      std::reverse(item, item + element.size);
  if (element.scalar == KERN_BOOL)
    for (char &byte : data)
      byte = static_cast<char>(byte != 0);
  if (header.fortranOrder)
    data = toCOrder(data, header.type);
  return {std::move(header.type), std::move(data)};
}

std::string encodeNpyHeader(const ArrayType &type) {
  std::string shape;
  for (int64_t extent : type.shape)
    shape += (shape.empty() ? "" : ", ") + std::to_string(extent);
  if (type.shape.size() == 1)
    shape += ',';
  std::string text = std::string("{'descr': '") + (type.element->size == 1 ? '|' : '<') + type.element->kind +
                     std::to_string(type.element->size) + "', 'fortran_order': False, 'shape': (" + shape + "), }";
  // The header ends with a newline, and the data starts on a multiple of 64.
  size_t unpadded = kNpyMagic.size() + 4 + text.size() + 1;
  text += std::string(-unpadded % 64, ' ') + '\n';
  return std::string(kNpyMagic) + '\1' + '\0' + static_cast<char>(text.size() % 256) +
         static_cast<char>(text.size() / 256) + text;
}

} // namespace kern::run
