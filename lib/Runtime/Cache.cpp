// An entry is a file of a checksum and the value, named by the hash of its key. It is written under another name and
// then renamed, so processes need no lock, and whatever a kill or a full disk leaves is at worst a miss.
#include "kern/Runtime/Cache.h"

#include "kern/ABI/Artifact.h"
#include "kern/Runtime/Error.h"

#include <algorithm>
#include <atomic>
#include <charconv>
#include <cstring>
#include <dlfcn.h>
#include <fcntl.h>
#include <fstream>
#include <random>
#include <sstream>
#include <sys/stat.h>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace kern::runtime {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kDefaultMebibytes = 1024;
/// Each folder is bounded by itself, so a store lists only a part of the cache.
constexpr uint64_t kFolders = 16;
constexpr uint64_t kBlockBytes = 4096;
constexpr std::string_view kDigits = "0123456789abcdef";

/// Found when the runtime is loaded, since a relative path would not survive a change of the working folder.
const fs::path *const kCompilerPath = [] {
  Dl_info runtime{};
  std::error_code error;
  dladdr(&kFolders, &runtime);
  return new fs::path(fs::absolute(runtime.dli_fname, error).replace_filename("libkern-compiler.so"));
}();

std::string_view variable(const char *name) {
  const char *value = std::getenv(name);
  return value ? value : "";
}

fs::path cacheFolder() {
  if (std::string_view named = variable("KERN_CACHE_DIR"); !named.empty())
    return named;
  if (std::string_view caches = variable("XDG_CACHE_HOME"); caches.starts_with('/'))
    return fs::path(caches) / "kern";
  if (std::string_view home = variable("HOME"); !home.empty())
    return fs::path(home) / ".cache/kern";
  fail(KERN_ERROR_CACHE, "the disk cache has no folder, since neither KERN_CACHE_DIR nor HOME is set");
}

uint64_t bytesOfEachFolder() {
  std::string_view text = variable("KERN_CACHE_SIZE");
  uint32_t mebibytes = kDefaultMebibytes;
  if (auto [end, error] = std::from_chars(text.begin(), text.end(), mebibytes);
      !text.empty() && (error != std::errc() || end != text.end()))
    fail(KERN_ERROR_CACHE, "KERN_CACHE_SIZE must be a number of MiB, but is '", text, "'");
  return (uint64_t{mebibytes} << 20) / kFolders;
}

/// A library that is read from a folder can change without the compiler.
bool isOn() { return variable("KERN_LIBRARY_DIR").empty() && bytesOfEachFolder() != 0; }

/// The first page of the compiler holds its build id.
uint64_t compilerIdentity() {
  std::string start(kBlockBytes, '\0');
  std::ifstream(compilerPath(), std::ios::binary).read(start.data(), kBlockBytes);
  start += releaseVersion();
  return XXH3_64bits(start.data(), start.size());
}

struct Name {
  explicit Name(std::string_view key) {
    static std::atomic<uint64_t> identity = 0;
    if (identity == 0)
      identity = compilerIdentity();
    hash = XXH3_128bits_withSeed(key.data(), key.size(), identity);
    std::string digits;
    for (uint64_t half : {hash.high64, hash.low64})
      for (int shift = 60; shift >= 0; shift -= 4)
        digits += kDigits[(half >> shift) & 15];
    path = cacheFolder() / digits.substr(0, 1) / ("kern-" + digits);
  }

  /// It depends on the key, so a file under the wrong name is damaged too.
  [[nodiscard]] std::string checksum(std::string_view value) const {
    uint64_t sum = XXH3_64bits_withSeed(value.data(), value.size(), hash.low64);
    return {reinterpret_cast<const char *>(&sum), sizeof(sum)};
  }

  XXH128_hash_t hash{};
  fs::path path;
};

uint64_t roomFor(uint64_t bytes) { return (bytes / kBlockBytes + 1) * kBlockBytes; }

/// Removes the files that were used longest ago, half-written ones among them. It leaves those that kern did not name.
void trim(const fs::path &folder, uint64_t limit) {
  std::vector<std::tuple<time_t, long, uint64_t, fs::path>> files;
  uint64_t total = 0;
  for (const fs::directory_entry &file : fs::directory_iterator(folder)) {
    std::string name = file.path().filename();
    struct stat status{};
    if (!name.starts_with("kern-") || name.substr(5, 32).find_first_not_of(kDigits) != std::string::npos ||
        name.size() < 37 || stat(file.path().c_str(), &status) != 0)
      continue;
    uint64_t size = roomFor(status.st_size);
    files.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, size, file.path());
    total += size;
  }
  std::ranges::sort(files);
  std::error_code ignored; // Another process may be trimming too.
  for (auto file = files.begin(); total > limit; total -= std::get<2>(*file++))
    fs::remove(std::get<3>(*file), ignored);
}

void write(const fs::path &path, std::string_view bytes) {
  // It would push out all the others, and then itself.
  if (roomFor(bytes.size()) > bytesOfEachFolder())
    return;
  fs::path temporary = concat(path.string(), ".", std::random_device()());
  std::error_code error;
  fs::create_directories(path.parent_path(), error);
  if (!error) {
    std::ofstream file(temporary, std::ios::binary);
    file << bytes;
    file.close();
    if (file)
      fs::rename(temporary, path, error);
    else
      error.assign(errno, std::generic_category());
  }
  // A process that trims the folder may have taken the file away, which is no fault of the folder's.
  if (error && (error != std::errc::no_such_file_or_directory || !fs::is_directory(path.parent_path()))) {
    std::string reason = error.message();
    fs::remove(temporary, error);
    fail(KERN_ERROR_CACHE, "cannot write the disk cache in ", cacheFolder().string(), ": ", reason);
  }
  trim(path.parent_path(), bytesOfEachFolder());
}

} // namespace

const fs::path &compilerPath() { return *kCompilerPath; }

std::optional<std::string> findInCache(std::string_view key) {
  if (!isOn())
    return std::nullopt;
  Name name(key);
  std::ostringstream contents;
  contents << std::ifstream(name.path, std::ios::binary).rdbuf();
  std::string_view bytes = contents.view();
  if (bytes.size() < sizeof(uint64_t) || !bytes.starts_with(name.checksum(bytes.substr(sizeof(uint64_t)))))
    return std::nullopt;
  utimensat(AT_FDCWD, name.path.c_str(), nullptr, 0);
  return std::string(bytes.substr(sizeof(uint64_t)));
}

void storeInCache(std::string_view key, std::string_view value) {
  if (!isOn())
    return;
  Name name(key);
  write(name.path, name.checksum(value).append(value));
}

fs::path keepCodeInCache(std::string_view code) {
  fs::path path = fs::absolute(Name(code).path += ".so");
  write(path, code);
  return path;
}

} // namespace kern::runtime
