// The file holds `kern.func @f() {}`, with the dialect's version changed from 1 to 99.
// RUN: not kern-translate %S/Inputs/version99.mlirbc --to-ptx 2>&1 | FileCheck %s

// CHECK: version99.mlirbc{{.*}} error: the bytecode has version 99 of the kern dialect, but this kern reads 1 to {{[0-9]+}}; upgrade kern
