// File access through POSIX, whose errors name the cause.
#include "Files.h"

#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kern::run {
namespace {

struct Descriptor {
  int number;
  ~Descriptor() {
    if (number >= 0)
      close(number);
  }
};

} // namespace

std::string readFile(const std::string &path) {
  auto refuse = [&] {
    std::string reason = std::strerror(errno);
    throw Failure("cannot read " + quote(path) + ": " + reason);
  };
  Descriptor file{open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  struct stat status{};
  if (file.number < 0 || fstat(file.number, &status) != 0)
    refuse();
  // One byte more than the file has lets the read that finds its end do so without growing the string.
  std::string bytes(status.st_size + 1, '\0');
  for (size_t used = 0;;) {
    if (used == bytes.size())
      bytes.resize(2 * used + 4096);
    ssize_t count = read(file.number, &bytes[used], bytes.size() - used);
    if (count < 0)
      refuse();
    if (count == 0) {
      bytes.resize(used);
      return bytes;
    }
    used += count;
  }
}

bool isSameFile(const std::string &first, const std::string &second) {
  // std::filesystem::equivalent refuses pipes.
  struct stat one{};
  struct stat other{};
  return stat(first.c_str(), &one) == 0 && stat(second.c_str(), &other) == 0 && one.st_dev == other.st_dev &&
         one.st_ino == other.st_ino;
}

} // namespace kern::run
