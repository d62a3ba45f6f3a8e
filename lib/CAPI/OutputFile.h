// How every tool replaces a file, without ever leaving it half written. kern-run compiles this in too.
#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>

namespace kern {

/// A file to be written in steps, so that several can be replaced together. Each step gives 0 or an errno.
class OutputFile {
public:
  explicit OutputFile(std::string name) : name(std::move(name)) {}
  explicit OutputFile(int descriptor) : descriptor(descriptor) {}
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  /// Removes what was staged but not committed.
  ~OutputFile() { removeTemporary(); }

  /// Checks that the file could be written, and changes nothing.
  [[nodiscard]] int prepare();
  /// Writes the contents to a temporary file beside the real one. A stream gets them at once.
  [[nodiscard]] int stage(std::initializer_list<std::string_view> contents);
  /// Renames the temporary file to the real one.
  [[nodiscard]] int commit();

  /// A pipe, a device or a name for an open descriptor, such as /dev/stdout. Those must not be replaced.
  [[nodiscard]] bool isStream() const { return target.empty(); }
  /// Whether committing both would lose the contents of one.
  [[nodiscard]] bool collidesWith(const OutputFile &other) const { return !isStream() && target == other.target; }

  const std::string name; ///< As the user gave it.

private:
  int followLinks();
  int createTemporary();
  void removeTemporary();

  std::filesystem::path target; ///< Absolute, with every symbolic link followed.
  int descriptor = -1;          ///< If the name stands for one.
  std::string temporary;        ///< Empty unless it exists.
};

} // namespace kern
