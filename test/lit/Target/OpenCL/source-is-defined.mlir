// C promotes a ushort to int, in which a product overflows; assumes that a pointer is aligned; and assumes that accesses
// of different types do not overlap.
// RUN: kern-translate %s --to-opencl-c | %clang_cl -O1 -Xclang -disable-llvm-passes - \
// RUN:   | FileCheck %s --implicit-check-not=nsw

// CHECK:     load i16, ptr addrspace(1) %{{.*}}, align 1, !tbaa [[ANY:![0-9]+]]
// CHECK:     mul i32
// CHECK:     store float %{{.*}}, ptr addrspace(1) %{{.*}}, align 4, !tbaa [[ANY]]
// CHECK-DAG: [[CHAR:![0-9]+]] = !{!"omnipotent char"
// CHECK-DAG: [[ANY]] = !{[[CHAR]], [[CHAR]], i64 0}
!packed = !kern.struct<"Packed", tag: ui8 at 0, value: ui16 at 1, size 3>

kern.kernel @square[%i](%records, %out) {
  %values = kern.field %records["value"]
  %x = kern.load %values[%i]
  %y = kern.mul %x, %x
  kern.store %y, %out[%i]
  kern.return
}
kern.instance @k = @square[si64](!kern.view<?x!packed>, !kern.view<?xf32>)
