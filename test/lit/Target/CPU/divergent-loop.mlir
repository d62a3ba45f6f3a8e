// The loop goes on while any lane is in it, and each lane keeps the count that it left with.
// RUN: kern-opt %s --kern-set-target=x86-64-v3 --kern-insert-checks --convert-kern-to-gpu --kern-simplify \
// RUN:   --kern-map-index-space | FileCheck %s
// RUN: kern-run %s --device cpu --kernel bit_length --extent 67 | sort -n | FileCheck %s --check-prefix=RESULT --match-full-lines

// CHECK-LABEL: gpu.func @bit_length$fast
// CHECK: scf.while {{.*}}vector<16xi{{32|64}}>
// CHECK: vector.reduction <or>
// CHECK: scf.condition
kern.kernel @bit_length[%i: si64]() {
  %zero = kern.constant 0 : si64
  %one = kern.constant 1 : si64
  %last:2 = scf.while (%n = %i, %count = %zero) : (si64, si64) -> (si64, si64) {
    %more = kern.cmp gt, %n, %zero : si64
    scf.condition(%more) %n, %count : si64, si64
  } do {
  ^body(%n: si64, %count: si64):
    %half = kern.shr %n, %one : si64
    %next = kern.add %count, %one : si64
    scf.yield %half, %next : si64, si64
  }
  kern.print "{} {}"(%i, %last#1) : si64, si64
  kern.return
}

// RESULT:      0 0
// RESULT-NEXT: 1 1
// RESULT-NEXT: 2 2
// RESULT:      63 6
// RESULT-NEXT: 64 7
// RESULT:      66 7
// RESULT-NOT:  {{.+}}
