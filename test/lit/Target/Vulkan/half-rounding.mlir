// Each op on f16 is done in f32 and rounded back. Mesa drops such a pair of conversions unless they forbid it.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s

// CHECK: OpDecorate %[[NARROW:[0-9]+]] NoContraction
// CHECK: OpDecorate %[[WIDE:[0-9]+]] NoContraction
// CHECK: %[[NARROW]] = OpFConvert %half
// CHECK: %[[WIDE]] = OpFConvert %float %[[NARROW]]
kern.kernel @k[%i: si64](%x: !kern.view<?xf32>) {
  %v = kern.load %x[%i] : !kern.view<?xf32>
  %narrow = arith.truncf %v : f32 to f16
  %wide = arith.extf %narrow : f16 to f32
  kern.store %wide, %x[%i] : !kern.view<?xf32>
  kern.return
}
