// A function or instance without a place is left out of the call chain, and its error is placed at its call.
// RUN: not kern-opt %s --kern-specialize 2>&1 | FileCheck %s --implicit-check-not=note:

// CHECK: user.py:8:5: error: 'popcount' takes integers, but an operand is f32
// CHECK: user.py:7:1: note: in 'body', specialized here for (i64, f32)
kern.func @builtin(%x) {
  %r = kern.popcount %x loc(unknown)
} loc(unknown)
kern.func @"body$1"(%i, %x) {
  kern.call @builtin(%x) loc("user.py":8:5)
} loc("user.py":7:1)
kern.kernel @"body$entry"[%i](%x) {
  kern.call @"body$1"(%i, %x) loc(unknown)
} loc("user.py":7:1)
kern.instance @body = @"body$entry"[si64](f32) loc(unknown)
