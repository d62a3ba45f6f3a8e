// The lane with the divisor 0 is masked off, so it must not trap.
// RUN: kern-run %s --device cpu --kernel k --extent 3 | sort | FileCheck %s --match-full-lines

// CHECK:      1 12 0
// CHECK-NEXT: 2 6 0
kern.kernel @k[%i: si64]() {
  %n = kern.bitcast %i : si64 to i64
  %zero = arith.constant 0 : i64
  %twelve = arith.constant 12 : i64
  %safe = arith.cmpi ne, %n, %zero : i64
  scf.if %safe {
    %quotient = arith.ceildivsi %twelve, %n : i64
    %remainder = arith.remui %twelve, %n : i64
    %q = kern.bitcast %quotient : i64 to si64
    %r = kern.bitcast %remainder : i64 to si64
    kern.print "{} {} {}"(%i, %q, %r) : si64, si64, si64
  }
  kern.return
}
