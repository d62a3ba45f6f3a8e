// RUN: kern-opt %s --kern-insert-checks --convert-kern-to-gpu | FileCheck %s

// CHECK-LABEL: gpu.func @k$fast
kern.kernel @k[%i: si64](%s: si32, %u: ui32) {
  // CHECK: arith.sitofp
  %a = kern.cast %s : si32 to f32
  // CHECK: arith.uitofp
  %b = kern.cast %u : ui32 to f32
  %seven = kern.constant 7 : ui32
  // CHECK: arith.maxui
  %c = kern.max %u, %seven : ui32
  // CHECK: arith.cmpf une
  %d = kern.cmp ne, %a, %b : f32
  kern.print "{} {}"(%c, %d) : ui32, i1
  kern.return
}
