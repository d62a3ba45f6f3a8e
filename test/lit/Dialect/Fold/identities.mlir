// RUN: kern-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @integer
// CHECK-NEXT: kern.return %n
kern.func @integer(%n: si32) -> si32 {
  %zero = kern.constant 0 : si32
  %one = kern.constant 1 : si32
  %a = kern.add %zero, %n : si32
  %b = kern.mul %a, %one : si32
  %c = kern.not %b : si32
  %d = kern.not %c : si32
  kern.return %d : si32
}

// -0.0 + 0.0 is 0.0, and NaN is not equal to itself.
// CHECK-LABEL: @float
// CHECK: kern.add %x
// CHECK: kern.cmp eq, %x, %x
kern.func @float(%x: f32) -> (f32, i1) {
  %zero = kern.constant 0.0 : f32
  %sum = kern.add %x, %zero : f32
  %same = kern.cmp eq, %x, %x : f32
  kern.return %sum, %same : f32, i1
}

// CHECK-LABEL: @there_and_back
// CHECK-NEXT: kern.return %x
kern.func @there_and_back(%x: f32) -> f32 {
  %wide = kern.cast %x : f32 to f64
  %back = kern.cast %wide : f64 to f32
  kern.return %back : f32
}

// Straight to si8 it would wrap, but through a float it saturates.
// CHECK-LABEL: @through_a_float
// CHECK: kern.cast %{{.*}} : f32 to si8
kern.func @through_a_float(%n: si16) -> si8 {
  %real = kern.cast %n : si16 to f32
  %narrow = kern.cast %real : f32 to si8
  kern.return %narrow : si8
}

// CHECK-LABEL: @items
// CHECK-NEXT: kern.return %x, %z
kern.func @items(%x: f32, %y: f32, %z: f32) -> (f32, f32) {
  %made = kern.make(%x, %y) : tuple<f32, f32>
  %changed = kern.set %z, %made[1] : tuple<f32, f32>
  %first = kern.get %changed[0] : tuple<f32, f32>
  %second = kern.get %changed[1] : tuple<f32, f32>
  kern.return %first, %second : f32, f32
}

// CHECK-LABEL: @extents
// CHECK: kern.constant 16 : si64
// CHECK: kern.extent %m[0]
kern.func @extents(%m: !kern.view<?x4xf32>) -> (si64, si64) {
  %turned = kern.transpose %m : !kern.view<?x4xf32> to !kern.view<4x?xf32, strided<[1, 4]>>
  %extent = kern.extent %turned[1] : !kern.view<4x?xf32, strided<[1, 4]>>
  %stride = kern.stride %turned[1] : !kern.view<4x?xf32, strided<[1, 4]>>
  kern.return %extent, %stride : si64, si64
}
