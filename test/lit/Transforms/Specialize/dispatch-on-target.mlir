// RUN: kern-opt %s --kern-set-target=x86-64-v3 --kern-specialize | FileCheck %s --check-prefix=WITH --implicit-check-not=kern.print
// RUN: kern-opt %s --kern-set-target=x86-64-v2 --kern-specialize | FileCheck %s --check-prefix=WITHOUT --implicit-check-not=kern.print
// RUN: kern-opt %s --kern-specialize | FileCheck %s --check-prefix=WITHOUT --implicit-check-not=kern.print

kern.kernel @k[%i]() {
  %fma = kern.supports "fma"
  kern.if %fma {
    // WITH: kern.print "fused"
    kern.print "fused"
  } else {
    // WITHOUT: kern.print "separate"
    kern.print "separate"
  }
}
kern.instance @main = @k[si64]()
