// A function is a compile-time value, so calling one costs nothing. A closure's captures become arguments.
// RUN: kern-opt %s --kern-specialize --kern-inline | FileCheck %s --implicit-check-not=kern.call

kern.func @minus(%a, %b) {
  %difference = kern.sub %a, %b
  kern.return %difference
}
kern.func @twice(%f, %x) {
  %once = kern.apply %f(%x)
  %again = kern.apply %f(%once)
  kern.return %again
}
kern.kernel @k[%i](%op, %a, %x) {
  %bound = kern.closure @minus(%a)
  %y = kern.call @twice(%bound, %x)
  %z = kern.apply %op(%y, %a)
  kern.print "{}"(%z)
}

// CHECK:      kern.kernel @main[%i: si64](%a: f32, %x: f32)
// CHECK-NEXT: %[[ONCE:.*]] = kern.sub %a, %x
// CHECK-NEXT: %[[AGAIN:.*]] = kern.sub %a, %[[ONCE]]
// CHECK-NEXT: kern.sub %[[AGAIN]], %a
kern.instance @main = @k[si64](const @minus, f32, f32)
