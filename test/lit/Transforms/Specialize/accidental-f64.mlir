// RUN: kern-opt %s --kern-specialize --verify-diagnostics

kern.kernel @ramp[%i](%out) {
  %step = kern.literal 0.1
  // expected-warning @below {{this is computed in f64, which 'single' does not ask for}}
  %x = kern.mul %i, %step
  kern.store %x, %out[%i]
}
kern.instance @single = @ramp[si64](!kern.view<?xf32>)
kern.instance @double = @ramp[si64](!kern.view<?xf64>)
