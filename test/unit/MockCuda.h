// The test's side of a mock libcuda.so.1, with two cards: an sm_90 and an sm_75, each with 1 MiB.
//
// Queued work runs only when something waits for it, so a missing wait shows. A call without a current context, or
// with a launch shape that a real card refuses, returns the error that the real driver would.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace mock {

struct Launch {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> group;
  unsigned sharedBytes;
  std::vector<uint64_t> parameters;
};

struct State {
  int initResult = 0;
  int synchronizeResult = 0;
  unsigned sharedBytesAllowed = 48 << 10;
  size_t parameterCount = 0;                  ///< What every kernel takes.
  std::function<void(const Launch &)> kernel; ///< What every kernel does.
  std::string ptx;                            ///< The latest that was loaded.
  int retainedContexts = 0;
  int currentContexts = 0; ///< The depth of the context stack.
  int liveHandles = 0;     ///< Allocations, modules, streams and events.
  int liveModules = 0;
  int blasHandlesMade = 0;
};

State &state();

} // namespace mock
