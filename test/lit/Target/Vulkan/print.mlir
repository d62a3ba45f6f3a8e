// A line claims its place in the log with a 32-bit atomic, which every device has.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=Int64Atomics

// CHECK: OpAtomicLoad %uint
// CHECK: OpAtomicIAdd %uint %{{[0-9]+}} %uint_1 %uint_0
kern.kernel @k[%i: si64](%x: f32) {
  kern.print "{}: {}"(%i, %x) : si64, f32
  kern.return
}
