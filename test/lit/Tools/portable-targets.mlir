// The flag decides which of its two forms OpenCL gets, whatever the target says.
// RUN: kern-translate %s --to-opencl-c | FileCheck %s --check-prefix=SOURCE
// RUN: kern-translate %s --to-opencl-c --target=opencl+spirv | FileCheck %s --check-prefix=SOURCE
// SOURCE: kernel {{.*}}void
// RUN: kern-translate %s --to-spirv --target=opencl-f64 | spirv-dis | FileCheck %s --check-prefix=KERNEL
// KERNEL: OpCapability Kernel
// RUN: kern-translate %s --to-spirv | spirv-dis | FileCheck %s --check-prefix=SHADER
// SHADER: OpCapability Shader

// RUN: not kern-translate %s --to-opencl-c --target=vulkan 2>&1 | FileCheck %s -DFORM=opencl-c -DHAS=vulkan -DTRY=opencl
// RUN: not kern-translate %s --to-glsl --target=opencl 2>&1 | FileCheck %s -DFORM=glsl -DHAS=opencl -DTRY=vulkan
// RUN: not kern-translate %s --to-msl --target=sm_90 2>&1 | FileCheck %s -DFORM=msl -DHAS=sm_90 -DTRY=vulkan
// RUN: not kern-translate %s --to-spirv --target=debug 2>&1 | FileCheck %s -DFORM=spirv -DHAS=debug -DTRY=vulkan
// RUN: not kern-translate %s --to-llvm --target=opencl 2>&1 | FileCheck %s -DFORM=llvm -DHAS=opencl -DTRY=host
// CHECK: error: cannot emit [[FORM]] for the target [[HAS]]; try [[TRY]]

// A name's changes may come in any order, and a later one overrides an earlier.
// RUN: kern-opt %s --kern-set-target=vulkan+warp=8-f64 | FileCheck %s --check-prefix=NAME
// RUN: kern-opt %s --kern-compile=target=vulkan+fma-f64+warp=8-fma | FileCheck %s --check-prefix=NAME
// NAME: kern.target = "vulkan-f64+warp=8"

kern.kernel @k[%i: si64](%v: !kern.view<?xsi64>) {
  kern.store %i, %v[%i] : !kern.view<?xsi64>
  kern.return
}
