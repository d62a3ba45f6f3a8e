#include "OutputFile.h"

#include <charconv>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace kern {

namespace fs = std::filesystem;

static int writeAll(int file, std::initializer_list<std::string_view> contents) {
  for (std::string_view bytes : contents)
    while (!bytes.empty()) {
      ssize_t written = write(file, bytes.data(), bytes.size());
      if (written < 0)
        return errno;
      bytes.remove_prefix(written);
    }
  return 0;
}

/// Keeping the owner needs privilege, and some file systems have no modes. Neither is worth losing the result.
static int takePlaceOf(const fs::path &target, int file) {
  struct stat old{};
  if (stat(target.c_str(), &old) != 0) {
    mode_t mask = umask(0);
    umask(mask);
    fchmod(file, 0666 & ~mask);
    return 0;
  }
  if (fchown(file, old.st_uid, old.st_gid) != 0)
    std::ignore = fchown(file, -1, old.st_gid);
  fchmod(file, old.st_mode & 07777);
  // The new contents must be on disk before the old ones go.
  return fsync(file) != 0 && errno != EINVAL ? errno : 0;
}

/// In a folder such as /tmp, only an owner may rename over a file.
static bool isGuarded(const struct stat &file, const fs::path &folder) {
  struct stat status{};
  uid_t user = geteuid();
  return stat(folder.c_str(), &status) == 0 && (status.st_mode & S_ISVTX) != 0 && user != 0 && user != file.st_uid &&
         user != status.st_uid;
}

/// The last link may lead to a file that does not exist yet. The caller has ruled out a cycle.
int OutputFile::followLinks() {
  std::error_code error;
  std::error_code absent;
  for (fs::path path = fs::absolute(name, error); !error;
       path = target.parent_path() / fs::read_symlink(target, error)) {
    target = fs::canonical(path.parent_path(), error) / path.filename();
    if (error || !fs::is_symlink(target, absent))
      break;
    if (fs::equivalent(target.parent_path(), "/proc/self/fd", absent)) {
      std::string number = target.filename();
      std::from_chars(number.data(), number.data() + number.size(), descriptor);
      break;
    }
  }
  return error.value();
}

int OutputFile::prepare() {
  if (descriptor >= 0)
    return 0;
  struct stat status{};
  bool exists = stat(name.c_str(), &status) == 0;
  if (!exists && errno != ENOENT)
    return errno;
  if (S_ISDIR(status.st_mode))
    return EISDIR;
  if (int error = followLinks())
    return error;
  if (exists && descriptor < 0 && access(name.c_str(), W_OK) != 0)
    return errno;
  if (exists && (descriptor >= 0 || !S_ISREG(status.st_mode))) {
    target.clear();
    return 0;
  }
  if (exists && isGuarded(status, target.parent_path()))
    return EPERM;
  // The trial file goes again at once, so that a run that is interrupted leaves nothing behind.
  int trial = createTemporary();
  if (trial < 0)
    return errno;
  close(trial);
  removeTemporary();
  return 0;
}

int OutputFile::stage(std::initializer_list<std::string_view> contents) {
  if (descriptor >= 0)
    return writeAll(descriptor, contents);
  int file = isStream() ? open(name.c_str(), O_WRONLY | O_CLOEXEC) : createTemporary();
  if (file < 0)
    return errno;
  int error = writeAll(file, contents);
  if (error == 0 && !isStream())
    error = takePlaceOf(target, file);
  return close(file) != 0 && error == 0 ? errno : error;
}

int OutputFile::commit() {
  if (!isStream() && rename(temporary.c_str(), target.c_str()) != 0)
    return errno;
  temporary.clear();
  return 0;
}

int OutputFile::createTemporary() {
  std::string path = target.parent_path() / ".kern-XXXXXX";
  int file = mkostemp(path.data(), O_CLOEXEC);
  if (file >= 0)
    temporary = std::move(path);
  return file;
}

void OutputFile::removeTemporary() {
  if (!temporary.empty())
    unlink(temporary.c_str());
  temporary.clear();
}

} // namespace kern
