// Lavapipe's RoundEven takes 1.5 to 1 in f64, so an addition does the rounding.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=RoundEven

// CHECK: OpDecorate %[[SUM:[0-9]+]] NoContraction
// CHECK: OpDecorate %[[WHOLE:[0-9]+]] NoContraction
// CHECK: %[[SUM]] = OpFAdd %double %{{[0-9]+}} %double_4503599627370496
// CHECK: %[[WHOLE]] = OpFSub %double %[[SUM]] %double_4503599627370496
kern.kernel @k[%i: si64](%x: !kern.view<?xf64>) {
  %v = kern.load %x[%i] : !kern.view<?xf64>
  %whole = kern.rint %v : f64
  kern.store %whole, %x[%i] : !kern.view<?xf64>
  kern.return
}
