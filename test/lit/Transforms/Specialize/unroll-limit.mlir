// The limit is on all copies together, so that nested loops cannot multiply past it.
// RUN: kern-opt %s --kern-specialize --split-input-file --verify-diagnostics

kern.kernel @k[%i](%n) {
  %range = kern.range %n
  kern.for unroll %j in %range {
    // expected-error @below {{unrolling makes more than 65536 copies in all; use a plain loop}}
    kern.for unroll %l in %range {}
  }
}
// expected-note @below {{in 'k', specialized here}}
kern.instance @main = @k[si64](const 300)
