// On the cards that have it, one instruction replaces a portable function. Other targets never see the PTX.
// RUN: kern-translate %s --to-ptx --target=sm_80 -o %t.ptx
// RUN: FileCheck %s < %t.ptx
// RUN: cat %t.ptx | %ptxas -arch=sm_80
// RUN: kern-translate %s --to-ptx --target=sm_70 | FileCheck %s --check-prefix=PORTABLE
// RUN: kern-translate %s --to-llvm --target=host | FileCheck %s --check-prefix=PORTABLE

// CHECK: tanh.approx.f32
// PORTABLE-NOT: tanh.approx
!row = !kern.view<?xf32>

kern.func @squash(%x) {
  %y = kern.tanh %x
  kern.return %y
}
kern.func @squash_ptx(%x: f32) -> f32 {
  %y = kern.asm "tanh.approx.f32 $0, $1;", "=f,f"(%x) : (f32) -> f32
  kern.return %y : f32
}
kern.remap @squash(f32) to @squash_ptx on "cuda" since "sm_75"

kern.kernel @layer[%i](%v) {
  %x = kern.load %v[%i]
  %y = kern.call @squash(%x)
  kern.store %y, %v[%i]
  kern.return
}
kern.instance @layer_f32 = @layer[si64](!row)
