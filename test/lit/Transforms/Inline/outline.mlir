// `outline` counts only on a function that needs nothing of the kernel's.
// RUN: kern-opt %s --kern-inline | FileCheck %s --implicit-check-not=kern.func --implicit-check-not=kern.call

kern.func @leaf(%x: f32) -> f32 {
  %y = kern.neg %x : f32
  kern.return %y : f32
}
// CHECK: kern.func @rare
// CHECK-NEXT: kern.neg %x
kern.func @rare(%x: f32) -> f32 attributes {outline} {
  %y = kern.call @leaf(%x) : (f32) -> f32
  kern.return %y : f32
}
kern.func @prints(%x: f32) attributes {outline} {
  kern.print "{}"(%x) : f32
  kern.return
}

// CHECK: kern.kernel @k
// CHECK-NEXT: %[[A:.*]] = kern.neg %x
// CHECK-NEXT: %[[B:.*]] = kern.call @rare(%[[A]])
// CHECK-NEXT: kern.print "{}"(%[[B]])
kern.kernel @k[%i: si64](%x: f32) {
  %a = kern.call @leaf(%x) : (f32) -> f32
  %b = kern.call @rare(%a) : (f32) -> f32
  kern.call @prints(%b) : (f32) -> ()
  kern.return
}
