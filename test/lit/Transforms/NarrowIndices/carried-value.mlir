// A value that a loop carries was once given the range of the loop's counter, and lost its sign and its high bits.
// RUN: kern-run %s --device cpu --kernel k --extent 1 -1099511627777 | FileCheck %s

// CHECK: -40722652881
kern.kernel @k[%i: si64](%start: si64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c3 = arith.constant 3 : i64
  %three = kern.constant 3 : si64
  %first = kern.add %start, %i : si64
  %end = scf.for %j = %c0 to %c3 step %c1 iter_args(%n = %first) -> si64 : i64 {
    %next = kern.floordiv %n, %three : si64
    scf.yield %next : si64
  }
  kern.print "{}"(%end) : si64
  kern.return
}
