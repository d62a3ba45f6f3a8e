// RUN: bash %S/Inputs/round-trip.sh %s | FileCheck %s

// CHECK-LABEL: @variables
// CHECK: kern.var "x" = %x
// CHECK: kern.var "part" {temporary}
// CHECK: :2 = kern.unpack %x into 2
kern.func @variables(%x) {
  %a = kern.var "x" = %x
  %b = kern.var "part" {temporary}
  %value = kern.read %a
  kern.assign %value to %b
  %new = kern.update %x[%value, %value] = %x
  %last = kern.from_end %x
  %first, %second = kern.unpack %x into 2
  kern.unpack %x into 0
  %type = kern.typeof %x
  %class = kern.isa %type, unsigned
  %fused = kern.supports "fma"
  %closure = kern.closure @variables(%x)
  %result = kern.apply %closure(%x, %x) keywords ["k"]
  %nothing = kern.unsupported "a lambda with a star"
}

// CHECK-LABEL: @control
// CHECK: kern.for unroll %{{.*}} in
// CHECK: kern.assert bounds %x, "{} of {}"(%x, %x){{$}}
kern.func @control(%x) {
  %short = kern.range %x
  %long = kern.range %x, %x, %x
  kern.for %j in %short {
    kern.if %j {
      kern.continue
    } else {
      kern.break
    }
  }
  kern.for unroll %j in %long {
    kern.return %j, %x
  }
  kern.while {
    kern.condition %x
  } do {
    kern.if %x {
      kern.raise "ValueError: {"
    }
  }
  kern.assert bounds %x, "{} of {}"(%x, %x)
  kern.print "no values"
}

// A region may be empty.
// CHECK-LABEL: @empty
// CHECK: kern.if %x {
kern.func @empty(%x) {
  kern.if %x {}
  kern.for %j in %x {}
  kern.while { kern.condition %x } do {}
}
