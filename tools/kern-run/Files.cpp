// File access through POSIX, whose errors name the cause.
#include "Files.h"

#include <cstring>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utility>

namespace kern::run {
namespace {

namespace fs = std::filesystem;

struct Descriptor {
  int number;
  ~Descriptor() {
    if (number >= 0)
      close(number);
  }
};

bool writeAll(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0)
      return false;
    bytes.remove_prefix(written);
  }
  return true;
}

mode_t newFileMode() {
  mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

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

OutputFile::OutputFile(std::string given) : name(std::move(given)), target(name) {
  if (struct stat status{}; stat(name.c_str(), &status) == 0) {
    if (S_ISDIR(status.st_mode))
      refuse(EISDIR);
    if (access(name.c_str(), W_OK) != 0)
      refuse(errno);
    isStream = !S_ISREG(status.st_mode);
    if (isStream)
      return;
  } else if (errno != ENOENT) {
    refuse(errno);
  }
  try {
    // The last link may lead to a file that does not exist yet. `stat` has ruled out a cycle.
    while (fs::is_symlink(target))
      target = target.parent_path() / fs::read_symlink(target);
    target = fs::canonical(fs::absolute(target).parent_path()) / target.filename();
  } catch (const fs::filesystem_error &error) {
    refuse(error.code().value());
  }
  // The trial file goes again at once, so that a run that is interrupted leaves nothing behind.
  close(createTemporary());
  removeTemporary();
}

OutputFile::~OutputFile() { removeTemporary(); }

void OutputFile::stage(std::string_view header, std::string_view data) {
  Descriptor file{isStream ? open(name.c_str(), O_WRONLY | O_CLOEXEC) : createTemporary()};
  if (file.number < 0 || !writeAll(file.number, header) || !writeAll(file.number, data))
    refuse(errno);
  if (!isStream) {
    struct stat old{};
    bool replaces = stat(target.c_str(), &old) == 0;
    // Keeping the owner needs privilege, and some file systems have no modes. Neither is worth losing the result.
    if (replaces && fchown(file.number, old.st_uid, old.st_gid) != 0)
      std::ignore = fchown(file.number, -1, old.st_gid);
    fchmod(file.number, replaces ? old.st_mode & 07777 : newFileMode());
    // The new contents must be on disk before the old ones go.
    if (replaces && fsync(file.number) != 0 && errno != EINVAL)
      refuse(errno);
  }
  if (close(std::exchange(file.number, -1)) != 0)
    refuse(errno);
}

void OutputFile::commit() {
  if (!isStream && rename(temporary.c_str(), target.c_str()) != 0)
    refuse(errno);
  temporary.clear();
}

int OutputFile::createTemporary() {
  std::string path = target.parent_path() / ".kern-run-XXXXXX";
  int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0)
    refuse(errno);
  temporary = std::move(path);
  return descriptor;
}

void OutputFile::removeTemporary() {
  if (!temporary.empty())
    unlink(temporary.c_str());
  temporary.clear();
}

void OutputFile::refuse(int error) const { throw Failure("cannot write " + quote(name) + ": " + std::strerror(error)); }

} // namespace kern::run
