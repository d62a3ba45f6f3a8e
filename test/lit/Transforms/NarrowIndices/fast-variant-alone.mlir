// An index fits in 32 bits where the fast variant's limit says so. Its square does not, nor does any address.
// RUN: kern-opt %s --kern-set-target=sm_80 --kern-insert-checks --convert-kern-to-gpu --kern-simplify \
// RUN:   --kern-narrow-indices --kern-simplify | FileCheck %s
!vec = !kern.view<?xf32>

// CHECK-LABEL: gpu.func @third$fast
// CHECK: arith.divui {{.*}} : i32
// CHECK: arith.sitofp {{.*}} : i32 to f32
// CHECK: arith.muli {{.*}} : i64
// CHECK-LABEL: gpu.func @third$general
// CHECK: arith.sitofp {{.*}} : i64 to f32
kern.kernel @third[%i: si64](%out: !vec) {
  %three = kern.constant 3 : si64
  %third = kern.floordiv %i, %three : si64
  %x = kern.cast %third : si64 to f32
  kern.store %x, %out[%i] : !vec
  kern.return
}

// CHECK-LABEL: gpu.func @square$fast
// CHECK: arith.sitofp {{.*}} : i64 to f32
// CHECK-LABEL: gpu.func @square$general
kern.kernel @square[%i: si64](%out: !vec) {
  %square = kern.mul %i, %i : si64
  %x = kern.cast %square : si64 to f32
  kern.store %x, %out[%i] : !vec
  kern.return
}
