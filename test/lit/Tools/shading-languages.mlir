// One text holds every kernel, and glslang compiles it as it is.
// RUN: split-file %s %t
// RUN: kern-translate %t/two.mlir --to-glsl -o %t/two.comp
// RUN: FileCheck %s --check-prefixes=GLSL,CHECK < %t/two.comp
// RUN: glslangValidator --target-env vulkan1.1 %t/two.comp -o %t/default.spv
// RUN: glslangValidator --target-env vulkan1.1 %t/two.comp -o %t/0.spv -DKERN_KERNEL=0
// RUN: glslangValidator --target-env vulkan1.1 %t/two.comp -o %t/1.spv -DKERN_KERNEL=1
// RUN: glslangValidator --target-env vulkan1.1 %t/two.comp -o %t/3.spv -DKERN_KERNEL=3
// RUN: cmp %t/default.spv %t/0.spv
// RUN: not cmp -s %t/0.spv %t/1.spv
// RUN: not glslangValidator --target-env vulkan1.1 %t/two.comp -o %t/4.spv -DKERN_KERNEL=4
// RUN: kern-translate %t/two.mlir --to-msl | FileCheck %s --check-prefixes=MSL,CHECK

// GLSL: #version 460
// CHECK: #if KERN_KERNEL == 0 // "fill$fast"
// GLSL: void main()
// MSL: kernel void
// CHECK: #elif KERN_KERNEL == 1 // "fill$general"
// CHECK: #elif KERN_KERNEL == 2 // "twice{{.*}}fast"
// GLSL: precise float
// CHECK: #elif KERN_KERNEL == 3 // "twice{{.*}}general"
// CHECK: #error

// glslang refuses constant indices into an array whose length a specialization constant decides.
// RUN: kern-translate %S/../../../docs/examples/group_sums.mlir --to-glsl --target=vulkan+shared=2048 -o %t/sums.comp
// RUN: FileCheck %s --check-prefix=SHARED < %t/sums.comp
// RUN: glslangValidator --target-env vulkan1.1 %t/sums.comp -o %t/sums.spv
// RUN: not glslangValidator --target-env vulkan1.1 %t/sums.comp -o %t/sums.spv -DKERN_SHARED_BYTES=16
// SHARED: #define KERN_SHARED_BYTES 2048

// glslang never ends if `precise` reaches an address that was itself loaded, so only functions of numbers have it.
// RUN: kern-translate %t/double.mlir --to-glsl | FileCheck %s --check-prefix=EXACT --implicit-check-not=precise
// EXACT-COUNT-2: double kernFAdd_64_64_64(double {{.*}}){{[[:space:]]+\{[[:space:]]+}}precise double

// RUN: not kern-translate %t/double.mlir --to-msl 2>&1 | FileCheck %s --check-prefix=DOUBLE
// DOUBLE: double.mlir:{{[0-9]+}}:{{[0-9]+}}: error: {{.*}}f64

// RUN: not kern-translate %t/print.mlir --to-msl 2>&1 | FileCheck %s --check-prefix=REFUSED
// REFUSED: error: SPIRV-Cross cannot write the kernel 'show{{.*}}' as MSL{{.*}}atomic

//--- two.mlir
kern.kernel @"twice\0A#error \\"[%i: si64](%v: !kern.view<?xf32>) {
  %x = kern.load %v[%i] : !kern.view<?xf32>
  %y = arith.addf %x, %x : f32
  kern.store %y, %v[%i] : !kern.view<?xf32>
  kern.return
}
kern.kernel @fill[%i: si64](%v: !kern.view<?xsi64>) {
  kern.store %i, %v[%i] : !kern.view<?xsi64>
  kern.return
}

//--- double.mlir
kern.kernel @twice[%i: si64](%v: !kern.view<?xf64>) {
  %x = kern.load %v[%i] : !kern.view<?xf64>
  %y = arith.addf %x, %x : f64
  kern.store %y, %v[%i] : !kern.view<?xf64>
  kern.return
}

//--- print.mlir
kern.kernel @show[%i]() {
  kern.print "{}"(%i)
}
kern.instance @show_all = @show[si64]()
