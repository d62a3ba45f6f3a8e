// An identifier has no '$', and what stands for one may be in another name.
// RUN: not kern-translate %s --to-opencl-c 2>&1 | FileCheck %s
// RUN: not kern-translate %s --to-spirv --target=opencl 2>&1 | FileCheck %s

// CHECK: names-collide.mlir:{{.*}} error: two functions would be called 'ka_S20b_S{{.*}}' on OpenCL; rename one
// CHECK: note: this is the other
kern.kernel @"a$20b"[%i: si64]() { kern.return }
kern.kernel @a_S20b[%i: si64]() { kern.return }
