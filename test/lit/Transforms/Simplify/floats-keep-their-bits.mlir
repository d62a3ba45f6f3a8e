// RUN: kern-opt %s --kern-simplify | FileCheck %s

// CHECK-LABEL: @no_reassociation
// CHECK: kern.add
// CHECK: kern.add
// CHECK: kern.sub %x, %x
// CHECK: kern.mul
kern.func @no_reassociation(%x: f32) -> (f32, f32, f32) {
  %zero = kern.constant 0.0 : f32
  %one = kern.constant 1.0 : f32
  %a = kern.add %x, %one : f32
  %b = kern.add %a, %one : f32
  %c = kern.sub %x, %x : f32
  %d = kern.mul %x, %zero : f32
  kern.return %b, %c, %d : f32, f32, f32
}

// CHECK-LABEL: @rounding_twice
// CHECK: arith.truncf %x : f64 to f32
// CHECK: arith.truncf %{{.*}} : f32 to f16
kern.func @rounding_twice(%x: f64) -> f16 {
  %single = arith.truncf %x : f64 to f32
  %half = arith.truncf %single : f32 to f16
  kern.return %half : f16
}
