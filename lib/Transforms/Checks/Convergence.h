// Makes it an error, and never a hang, if only some of the threads that a collective needs would reach it.
#pragma once

#include "kern/Dialect/Ops.h"

namespace kern {

/// Has the threads vote on each condition around a collective that they are not known to agree on.
void insertVotes(KernelOp kernel);

} // namespace kern
