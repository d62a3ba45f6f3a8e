// The one symbol through which the runtime finds the debug device.
#include "kern/Debug/Interpreter.h"

const kern::InterpreterTable *kern_interpreter_table() { return &kern::debug::kInterpreter; }
