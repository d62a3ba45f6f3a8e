// Bytecode holds kern's types as text, which is verified as it is read.
// RUN: env LC_ALL=C sed 's/value: si32 at 1/value: si32 at 9/' %S/Inputs/format1-concrete.mlirbc > %t.mlirbc
// RUN: not kern-translate %t.mlirbc --to-ptx 2>&1 | FileCheck %s

// CHECK: error: the field "value" does not fit in the struct's 5 bytes
