// Only the branch that is taken is typed: a shift of a float would be an error.
// RUN: kern-opt %s --kern-specialize --kern-inline | FileCheck %s --implicit-check-not=scf.if

kern.func @halve(%x) {
  %type = kern.typeof %x
  %whole = kern.isa %type, integer
  kern.if %whole {
    %one = kern.literal 1
    %shifted = kern.shr %x, %one
    kern.return %shifted
  }
  %half = kern.literal 0.5
  %scaled = kern.mul %x, %half
  kern.return %scaled
}

kern.kernel @halve_all[%i](%v) {
  %x = kern.load %v[%i]
  %y = kern.call @halve(%x)
  kern.store %y, %v[%i]
  kern.return
}

// CHECK-LABEL: kern.kernel @halve_u8
// CHECK: kern.shr {{.*}} : ui8
kern.instance @halve_u8 = @halve_all[si64](!kern.view<?xui8>)
// CHECK-LABEL: kern.kernel @halve_f32
// CHECK: kern.mul {{.*}} : f32
kern.instance @halve_f32 = @halve_all[si64](!kern.view<?xf32>)
