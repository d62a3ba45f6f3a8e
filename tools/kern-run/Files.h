// Reading inputs, and replacing outputs without ever leaving one half written. Everything throws Failure.
#pragma once

#include "Array.h"

#include <filesystem>

namespace kern::run {

/// Pipes work too.
std::string readFile(const std::string &path);

/// Whether both paths lead to one existing file.
bool isSameFile(const std::string &first, const std::string &second);

/// A file to be written in two steps, so that several can be replaced together.
class OutputFile {
public:
  /// Checks that the file could be written, and changes nothing.
  explicit OutputFile(std::string name);
  OutputFile(const OutputFile &) = delete;
  OutputFile &operator=(const OutputFile &) = delete;
  /// Removes what was staged but not committed.
  ~OutputFile();

  /// Writes the contents to a temporary file beside the real one. A pipe or device gets them at once.
  void stage(std::string_view header, std::string_view data);
  /// Renames the temporary file to the real one.
  void commit();

  /// Whether committing both would lose the contents of one.
  [[nodiscard]] bool collidesWith(const OutputFile &other) const { return !isStream && target == other.target; }

private:
  int createTemporary();
  void removeTemporary();
  [[noreturn]] void refuse(int error) const;

  std::string name;             ///< As the user gave it.
  std::filesystem::path target; ///< Absolute, with every symbolic link followed.
  bool isStream = false;        ///< A pipe or device, which must not be replaced.
  std::string temporary;        ///< Empty unless it exists.
};

} // namespace kern::run
