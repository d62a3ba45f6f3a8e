// Looks up the entries that utils/library/embed.py wrote at build time.
#include "kern/Library/Library.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

namespace kern::library {
namespace {

using namespace std::string_view_literals;

struct Entry {
  std::string_view name;
  std::string_view text;
};

/// Sorted by name.
constexpr Entry entries[] = {
#include "kern/Library/Entries.inc"
};

std::optional<std::string> findOverride(std::string_view name) {
  const char *folder = std::getenv("KERN_LIBRARY_DIR");
  // Names come from symbols in users' IR, so one must not lead out of the folder.
  if (!folder || !*folder || name.find_first_of("/\0"sv) != std::string_view::npos)
    return std::nullopt;
  std::ifstream file(std::filesystem::path(folder) / (std::string(name) + ".mlir"), std::ios::binary);
  if (!file)
    return std::nullopt;
  std::ostringstream contents;
  contents << file.rdbuf();
  std::string text = std::move(contents).str();
  if (constexpr std::string_view byteOrderMark = "\xEF\xBB\xBF"; text.starts_with(byteOrderMark))
    text.erase(0, byteOrderMark.size());
  return text;
}

} // namespace

std::optional<std::string> find(std::string_view name) {
  if (std::optional<std::string> text = findOverride(name))
    return text;
  const Entry *entry = std::ranges::lower_bound(entries, name, {}, &Entry::name);
  if (entry == std::end(entries) || entry->name != name)
    return std::nullopt;
  return std::string(entry->text);
}

} // namespace kern::library
