// RUN: not kern-opt %s --kern-specialize 2>&1 | FileCheck %s --implicit-check-not=note:

kern.func @count(%n) {
  %one = kern.literal 1
  %next = kern.add %n, %one
  // Only the two ends of the chain are shown.
  // CHECK: :[[@LINE+2]]:3: error: calls of 'count' are nested more than 1000 deep
  // CHECK-COUNT-12: note: in
  kern.call @count(%next)
}
kern.kernel @k[%i](%n) { kern.call @count(%n) }
kern.instance @main = @k[si64](const 0)
