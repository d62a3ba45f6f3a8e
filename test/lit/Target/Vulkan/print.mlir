// A line claims its place in the log with a 64-bit atomic, whose capability upstream's deduction leaves out.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s

// CHECK: OpCapability Int64Atomics
// CHECK: OpAtomicIAdd %ulong %{{[0-9]+}} %uint_1 %uint_0 %ulong_3
kern.kernel @k[%i: si64](%x: f32) {
  kern.print "{}: {}"(%i, %x) : si64, f32
  kern.return
}
