// The debug device: an interpreter of concrete kern that finds races. docs/debug.md describes what it reports.
#pragma once

#include "kern/ABI/Interpreter.h"

namespace kern::debug {

extern const InterpreterTable kInterpreter;

} // namespace kern::debug
