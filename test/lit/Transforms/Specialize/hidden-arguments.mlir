// A provided value becomes a parameter of the functions that ask for it and of their callers, and of no others. Each
// instance has its own.
// RUN: kern-opt %s --kern-specialize | FileCheck %s

kern.func @weight(%j) {
  %weights = kern.provided "weights"
  %w = kern.load %weights[%j]
  kern.return %w
}
kern.func @square(%x) {
  %y = kern.mul %x, %x
  kern.return %y
}
kern.func @between(%j) {
  %w = kern.call @weight(%j)
  %y = kern.call @square(%w)
  kern.return %y
}
kern.kernel @k[%i](%w) {
  kern.provide "weights" = %w
  %y = kern.call @between(%i)
  kern.store %y, %w[%i]
}

// CHECK-DAG: kern.func @weight(%j: si64, %weights: !kern.view<?xf32>) -> f32
// CHECK-DAG: kern.func @square(%x: f32) -> f32
// CHECK-DAG: kern.func @between(%j: si64, %weights: !kern.view<?xf32>) -> f32
kern.instance @floats = @k[si64](!kern.view<?xf32>)
// CHECK-DAG: kern.func @between$1(%j: si64, %weights: !kern.view<?xui8>) -> ui8
kern.instance @bytes = @k[si64](!kern.view<?xui8>)
