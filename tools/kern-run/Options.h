// The command line.
#pragma once

#include "Array.h"

#include <span>

namespace kern::run {

/// A command line that has the wrong form.
struct UsageFailure : Failure {
  using Failure::Failure;
};

struct Options {
  bool help = false;
  bool listDevices = false;
  std::string file;
  std::string entry; ///< The name of the kernel or program.
  bool isProgram = false;
  std::string device; ///< Empty for the default.
  std::vector<int64_t> extents;
  std::vector<int64_t> groupShape; ///< In threads; empty if none is given.
  bool time = false;
  bool fastMath = false;
  bool noChecks = false;
  std::vector<std::string> arguments;
};

/// `words` leaves out the name of the program. Throws UsageFailure.
Options parseOptions(std::span<const std::string> words);

std::string_view helpText();

} // namespace kern::run
