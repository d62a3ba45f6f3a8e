// Each width has one capability for its arithmetic, and another for device memory.
// RUN: split-file %s %t
// DEFINE: %{type} =
// DEFINE: %{check} = cat %t/kernel %t/%{type} | kern-translate --to-spirv -o %t.spv && \
// DEFINE:   spirv-val --target-env vulkan1.1 %t.spv && spirv-dis %t.spv | FileCheck %t/%{type}
// REDEFINE: %{type} = si8
// RUN: %{check}
// REDEFINE: %{type} = ui16
// RUN: %{check}
// REDEFINE: %{type} = f16
// RUN: %{check}
// REDEFINE: %{type} = f64
// RUN: %{check}
// REDEFINE: %{type} = i1
// RUN: %{check}

//--- kernel
kern.kernel @largest[%i](%x, %y) {
  %a = kern.load %x[%i]
  %b = kern.load %y[%i]
  %c = kern.max %a, %b
  kern.store %c, %y[%i]
  kern.return
}

//--- si8
// CHECK:      OpCapability Int64
// CHECK-NEXT: OpCapability Int8
// CHECK-NEXT: OpCapability StorageBuffer8BitAccess
// CHECK-NEXT: OpCapability PhysicalStorageBufferAddresses
// CHECK:      OpLoad %uchar %{{[0-9]+}} Aligned 1
// CHECK:      OpExtInst %uchar %{{[0-9]+}} SMax
kern.instance @k = @largest[si64](!kern.view<?xsi8>, !kern.view<?xsi8>)

//--- ui16
// CHECK:      OpCapability Int64
// CHECK-NEXT: OpCapability Int16
// CHECK-NEXT: OpCapability StorageBuffer16BitAccess
// CHECK-NEXT: OpCapability PhysicalStorageBufferAddresses
// CHECK:      OpExtInst %ushort %{{[0-9]+}} UMax
kern.instance @k = @largest[si64](!kern.view<?xui16>, !kern.view<?xui16>)

//--- f16
// CHECK-NOT:  OpCapability Float16
// CHECK:      OpCapability StorageBuffer16BitAccess
// CHECK:      OpLoad %ushort %{{[0-9]+}} Aligned 2
kern.instance @k = @largest[si64](!kern.view<?xf16>, !kern.view<?xf16>)

//--- f64
// GLSL's FMax may give either zero, and may drop a NaN.
// CHECK:      OpCapability Float64
// CHECK:      OpExecutionMode {{.*}} SignedZeroInfNanPreserve 64
// CHECK-NOT:  FMax
// CHECK:      OpIsNan
// CHECK:      OpBitwiseAnd %ulong
// CHECK-NOT:  FMax
kern.instance @k = @largest[si64](!kern.view<?xf64>, !kern.view<?xf64>)

//--- i1
// CHECK: OpCapability StorageBuffer8BitAccess
// CHECK: OpStore %{{[0-9]+}} %{{[0-9]+}} Aligned 1
kern.instance @k = @largest[si64](!kern.view<?xi1>, !kern.view<?xi1>)
