// The examples give valid modules, which ask for no more than they use.
// RUN: kern-translate %S/../../../../docs/examples/saxpy.mlir --to-spirv -o %t.spv
// RUN: spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --check-prefixes=CHECK,SAXPY --implicit-check-not=OpCapability
// RUN: kern-translate %S/../../../../docs/examples/mandelbrot.mlir --to-spirv -o %t.spv
// RUN: spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --check-prefixes=CHECK,MANDELBROT --implicit-check-not=OpCapability
// RUN: kern-translate %S/../../../../docs/examples/wave.mlir --to-spirv -o %t.spv
// RUN: spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --check-prefixes=CHECK,WAVE --implicit-check-not=OpCapability --implicit-check-not=Sin

// CHECK:      OpCapability Shader
// CHECK-NEXT: OpCapability Int64
// CHECK-NEXT: OpCapability SignedZeroInfNanPreserve
// CHECK-NEXT: OpCapability RoundingModeRTE
// CHECK-NEXT: OpCapability PhysicalStorageBufferAddresses

// SAXPY:      OpEntryPoint GLCompute {{.*}} "saxpy_f32$fast"
// SAXPY:      OpEntryPoint GLCompute {{.*}} "saxpy_f32$general"
// MANDELBROT: OpEntryPoint GLCompute {{.*}} "mandelbrot_f32$fast"
// WAVE:       OpEntryPoint GLCompute {{.*}} "wave_f32$fast"

// A launch chooses the shape of its groups.
// CHECK: OpDecorate %group_size BuiltIn WorkgroupSize
// CHECK: OpDecorate %group_size_x SpecId 0
// CHECK: OpDecorate %group_size_y SpecId 1
// CHECK: OpDecorate %group_size_z SpecId 2
// CHECK: %group_size = OpSpecConstantComposite %v3uint %group_size_x %group_size_y %group_size_z
