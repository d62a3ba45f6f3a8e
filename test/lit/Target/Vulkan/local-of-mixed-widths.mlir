// A variable has one element type, so a local array of records is one of words, in parts of which the narrow fields lie.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=StorageBuffer16BitAccess

// CHECK: OpTypeArray %uint %uint_12
// CHECK: OpShiftRightLogical %ulong %{{[0-9]+}} %ulong_32
// CHECK: OpShiftLeftLogical %ulong %{{[0-9]+}} %ulong_32
!pair = !kern.struct<"Pair", tag: ui16, value: f64>
!pairs = !kern.view<3x!pair, local>

kern.kernel @k[%i: si64](%tag: ui16, %from: si64, %x: !kern.view<?xf64>) {
  %pairs = kern.local : !pairs
  %value = kern.load %x[%i] : !kern.view<?xf64>
  %pair = kern.make(%tag, %value) : !pair
  kern.store %pair, %pairs[%i] : !pairs
  %other = kern.load %pairs[%from] : !pairs
  %result = kern.get %other["value"] : !pair
  kern.store %result, %x[%i] : !kern.view<?xf64>
  kern.return
}
