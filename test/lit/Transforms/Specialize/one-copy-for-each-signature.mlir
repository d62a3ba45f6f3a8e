// RUN: kern-opt %s --kern-specialize | FileCheck %s --implicit-check-not=kern.func

kern.func @show(%x) {
  kern.print "{}"(%x)
}
kern.func @unused(%x) {
  %never = kern.unsupported "not reached"
}
kern.kernel @k[%i](%x) {
  kern.call @show(%x)
  kern.call @show(%i)
  kern.call @show(%x)
}
kern.instance @a = @k[si64](f32)
kern.instance @b = @k[si64](si64)

// CHECK-DAG: kern.func @show(%x: f32)
// CHECK-DAG: kern.func @show$1(%x: si64)
