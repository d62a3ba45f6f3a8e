// A driver fuses and reorders float arithmetic unless each op forbids it.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s
// RUN: kern-translate %s --to-spirv --fast-math -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --check-prefix=FAST --implicit-check-not=NoContraction

// CHECK: OpDecorate %[[PRODUCT:[0-9]+]] NoContraction
// CHECK: OpDecorate %[[SUM:[0-9]+]] NoContraction
// CHECK: OpDecorate %[[DIFFERENCE:[0-9]+]] NoContraction
// CHECK: %[[PRODUCT]] = OpFMul
// CHECK: %[[SUM]] = OpFAdd
// CHECK: %[[DIFFERENCE]] = OpFSub
// FAST:  OpFMul
kern.kernel @k[%i: si64](%a: f32, %b: f32, %x: !kern.view<?xf32, strided<[2]>>) {
  %v = kern.load %x[%i] : !kern.view<?xf32, strided<[2]>>
  %product = kern.mul %a, %v : f32
  %sum = kern.add %product, %b : f32
  %difference = kern.sub %sum, %v : f32
  kern.store %difference, %x[%i] : !kern.view<?xf32, strided<[2]>>
  kern.return
}
