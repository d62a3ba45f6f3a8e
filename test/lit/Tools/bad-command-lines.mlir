// RUN: not kern-translate %s 2>&1 | FileCheck %s --check-prefix=FORM
// FORM: kern-translate: error: give --to-ptx, --to-spirv, --to-opencl-c, --to-glsl, --to-msl, --to-llvm, --to-assembly, --to-artifact or --to-header

// RUN: not kern-translate %s --to-ptx --target=sm90 2>&1 | FileCheck %s --check-prefix=TARGET
// RUN: not kern-opt %s --kern-set-target=sm90 2>&1 | FileCheck %s --check-prefix=TARGET
// RUN: not kern-opt %s --kern-compile=target=sm90 2>&1 | FileCheck %s --check-prefix=TARGET
// TARGET: error: unknown target 'sm90'; the targets are host, x86-64-v2, x86-64-v3, x86-64-v4, sm_50 and later

// RUN: not kern-translate %s --to-ptx --target=x86-64-v3 2>&1 | FileCheck %s --check-prefix=MISMATCH
// MISMATCH: error: cannot emit ptx for the target x86-64-v3; try sm_75

// RUN: not kern-translate %t.absent --to-ptx 2>&1 | FileCheck %s --check-prefix=READ
// RUN: not kern-opt %t.absent 2>&1 | FileCheck %s --check-prefix=READ
// READ: error: cannot read {{.*}}.absent: No such file or directory

// RUN: not kern-translate %s --to-ptx -o %t.absent/k.ptx 2>&1 | FileCheck %s --check-prefix=WRITE
// RUN: not kern-opt %s -o %t.absent/k.mlir 2>&1 | FileCheck %s --check-prefix=WRITE
// WRITE: error: cannot write {{.*}}: No such file or directory

// RUN: echo 'kern.kernel @k[%%i]() {}' | not kern-translate --to-ptx 2>&1 | FileCheck %s --check-prefix=NOTHING
// RUN: echo | not kern-translate --to-ptx 2>&1 | FileCheck %s --check-prefix=NOTHING
// NOTHING: error: there is nothing to compile: the file has no concrete kernel, and no kern.instance of a generic one

kern.kernel @k[%i: si64]() { kern.return }
