// A program loops and branches on the host. Here it repeats x = 2 * x + 1 between two buffers.
// RUN: kern-run %s --device cpu --program doubling 'si32[1]' 'si32[1]' 5 | FileCheck %s --check-prefix=FIVE
// RUN: kern-run %s --device cpu --program doubling 'si32[1]' 'si32[1]' 0 | FileCheck %s --check-prefix=NONE
// RUN: kern-run %s --device cpu --program doubling 'si32[0]' 'si32[0]' 5 | count 0
// RUN: kern-translate %s --to-artifact -o %t.kern
// RUN: kern-run %t.kern --program doubling 'si32[1]' 'si32[1]' 5 | FileCheck %s --check-prefix=FIVE
// RUN: kern-translate %s --to-ptx | %ptxas -arch=sm_75

// FIVE: result 31
// NONE: result 0
!vec = !kern.view<?xsi32>

kern.kernel @step[%i](%from, %to) {
  %one = kern.literal 1
  %x = kern.load %from[%i]
  %twice = kern.add %x, %x
  %next = kern.add %twice, %one
  kern.store %next, %to[%i]
  kern.return
}
kern.instance @step_i32 = @step[si64](!vec, !vec)

kern.kernel @show[%i: si64](%v: !vec) {
  %x = kern.load %v[%i] : !vec
  kern.print "result {}"(%x) : si32
  kern.return
}

kern.program @doubling(%a: !vec, %b: !vec, %times: si64) {
  %n = kern.extent %a[0] : !vec
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %stop = kern.bitcast %times : si64 to i64
  %last:2 = scf.for %t = %c0 to %stop step %c1 iter_args(%from = %a, %to = %b) -> (!vec, !vec) : i64 {
    kern.launch @step_i32[%n](%from, %to) : !vec, !vec
    scf.yield %to, %from : !vec, !vec
  }
  %zero = kern.constant 0 : si64
  %one = kern.constant 1 : si64
  %any = kern.cmp gt, %n, %zero : si64
  scf.if %any {
    kern.launch @show[%one](%last#0) : !vec
  }
  kern.return
}
