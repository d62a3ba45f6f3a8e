// RUN: kern-opt %s --kern-specialize | FileCheck %s --implicit-check-not=kern.break --implicit-check-not=kern.continue
// RUN: kern-run %s --device cpu --kernel main --extent 1 9 | FileCheck %s --check-prefix=RETURN
// RUN: kern-run %s --device cpu --kernel main --extent 1 2 | FileCheck %s --check-prefix=BREAK

// CHECK: scf.while
// CHECK: kern.return
// CHECK-NOT: kern.return
kern.kernel @k[%i](%last) {
  %one = kern.literal 1
  %three = kern.literal 3
  %ten = kern.literal 10
  %range = kern.range %ten
  kern.for %j in %range {
    %skip = kern.cmp eq, %j, %one
    kern.if %skip { kern.continue }
    kern.print "step {}"(%j)
    %stop = kern.cmp eq, %j, %last
    kern.if %stop { kern.break }
    %leave = kern.cmp eq, %j, %three
    kern.if %leave { kern.return }
  }
  kern.print "after"
}
kern.instance @main = @k[si64](si64)

// RETURN:      step 0
// RETURN-NEXT: step 2
// RETURN-NEXT: step 3
// RETURN-NOT:  {{step|after}}
// BREAK:       step 0
// BREAK-NEXT:  step 2
// BREAK-NEXT:  after
