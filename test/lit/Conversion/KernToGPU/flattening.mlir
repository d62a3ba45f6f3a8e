// A struct becomes one access for each field, at the alignment that its layout gives, and integers lose their signs.
// RUN: kern-opt %s --kern-insert-checks --convert-kern-to-gpu --kern-simplify | FileCheck %s
!packed = !kern.struct<"Packed", tag: ui8 at 0, value: f64 at 1, size 9>
!records = !kern.view<?x!packed>

// CHECK: gpu.module
// CHECK-LABEL: gpu.func @k$fast
// CHECK-SAME: %[[FROM:arg0]]: !kern.root<global> {kern.low.dense = array<i64: 1, 9>, kern.low.word = 4 : i64}
// CHECK-SAME: %[[TO:[a-z0-9]+]]: !kern.root<global> {kern.low.dense = array<i64: 1, 9>, kern.low.word = 7 : i64, kern.low.written}
// CHECK-DAG: gpu.global_id x
// CHECK-DAG: arith.constant 9 : i64
// CHECK: kern.mem.load %[[FROM]][%{{.*}}] align 1 {{.*}} -> i8
// CHECK: kern.mem.load %[[FROM]][%{{.*}}] align 1 {{.*}} -> f64
// CHECK-COUNT-2: kern.mem.store %{{.*}}, %[[TO]]
// CHECK-NEXT: gpu.return
kern.kernel @k[%i: si64](%from: !records, %to: !records) {
  %record = kern.load %from[%i] : !records
  kern.store %record, %to[%i] : !records
  kern.return
}
