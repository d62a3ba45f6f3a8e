// Upstream's first choice for these comparisons is OpOrdered and OpUnordered, which only OpenCL has.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s

// CHECK-COUNT-4: OpIsNan
kern.kernel @k[%i: si64](%a: f32, %b: f32, %c: f32, %out: !kern.view<?xi1>) {
  %ordered = arith.cmpf ord, %a, %b : f32
  %unordered = arith.cmpf uno, %b, %c : f32
  %both = arith.andi %ordered, %unordered : i1
  kern.store %both, %out[%i] : !kern.view<?xi1>
  kern.return
}
