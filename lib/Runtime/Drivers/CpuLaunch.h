// Cuts a launch into boxes, and decides which threads run them.
#pragma once

#include "ThreadPool.h"
#include "kern/Runtime/Driver.h"

namespace kern::runtime {

/// Returns when the launch has finished, or has been cut short by a failure.
void runOnCpu(CpuKernel function, const Dispatch &dispatch, ThreadPool &pool);

} // namespace kern::runtime
