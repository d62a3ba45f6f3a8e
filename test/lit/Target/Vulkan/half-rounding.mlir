// Vulkan lets a driver truncate and flush as it converts to f16, so that is done in integers.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=Float16 --implicit-check-not=OpFConvert

// CHECK: Op{{[SU]}}Convert %ushort
kern.kernel @k[%i: si64](%x: !kern.view<?xf32>) {
  %v = kern.load %x[%i] : !kern.view<?xf32>
  %narrow = arith.truncf %v : f32 to f16
  %wide = arith.extf %narrow : f16 to f32
  kern.store %wide, %x[%i] : !kern.view<?xf32>
  kern.return
}
