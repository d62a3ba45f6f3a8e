// The stages can run in separate processes, with text between them, and give what --kern-compile gives.
// DEFINE: %{input} = %S/../../../docs/examples/mandelbrot.mlir
// DEFINE: %{stages} = kern-opt --kern-specialize | kern-opt --kern-remap-intrinsics | kern-opt --kern-inline \
// DEFINE:   | kern-opt --kern-simplify | kern-opt --kern-insert-checks | kern-opt --convert-kern-to-gpu \
// DEFINE:   | kern-opt --kern-simplify | kern-opt --kern-narrow-indices | kern-opt --kern-simplify \
// DEFINE:   | kern-opt --kern-map-index-space | kern-opt --kern-lower-to-target
// RUN: kern-opt %{input} --kern-set-target=sm_90 | %{stages} | FileCheck %s --check-prefixes=CHECK,CUDA
// RUN: kern-opt %{input} --kern-compile=target=sm_90 | FileCheck %s --check-prefixes=CHECK,CUDA
// RUN: kern-opt %{input} --kern-set-target=x86-64-v3 | %{stages} | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: kern-opt %{input} --kern-compile=target=x86-64-v3 | FileCheck %s --check-prefixes=CHECK,CPU

// CHECK: llvm.func @mandelbrot_f32$fast
// CUDA: nvvm.read.ptx.sreg.tid.x
// CPU: llvm.fmul {{.*}} : vector<16xf32>
// CHECK-NOT: {{kern\.mem\.|arith\.|scf\.}}
