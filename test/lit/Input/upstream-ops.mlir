// Concrete code may compute with arith, math and scf on signless types and index. kern.bitcast passes between the two.
// RUN: kern-run %s --device cpu --kernel k --extent 40 5 | sort -n | FileCheck %s --match-full-lines
// RUN: kern-translate %s --to-ptx | %ptxas -arch=sm_75
// RUN: kern-translate %s --to-artifact --target=x86-64-v2 -o %t.kern

// CHECK:      0 0 0.0
// CHECK-NEXT: 1 0 0.0
// CHECK:      4 6 36.0
// CHECK-NEXT: 5 10 100.0
// CHECK:      39 10 100.0
kern.func @sum_below(%n: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %sum = scf.for %j = %c0 to %n step %c1 iter_args(%total = %zero) -> i32 {
    %term = arith.index_cast %j : index to i32
    %next = arith.addi %total, %term : i32
    scf.yield %next : i32
  }
  kern.return %sum : i32
}

kern.kernel @k[%i: si64](%limit: si64) {
  %a = kern.bitcast %i : si64 to index
  %b = kern.bitcast %limit : si64 to index
  %n = arith.minui %a, %b : index
  %sum = kern.call @sum_below(%n) : (index) -> i32
  %x = arith.sitofp %sum : i32 to f32
  %zero = arith.constant 0.0 : f32
  %square = math.fma %x, %x, %zero : f32
  %signed = kern.bitcast %sum : i32 to si32
  kern.print "{} {} {}"(%i, %signed, %square) : si64, si32, f32
  kern.return
}
