// The text of a message stays on the host. The device writes the number of its site, and its values.
// RUN: kern-opt %s --kern-insert-checks --convert-kern-to-gpu | FileCheck %s

// CHECK: kern.low.sites = [{kernel = "k", location = {{.*}}, message = "{} is odd", types = [si64]}
// CHECK-SAME: message = "fine", types = []
// CHECK-LABEL: gpu.func @k$fast
// CHECK: scf.if
// CHECK: kern.mem.trap
// CHECK: kern.mem.atomic add
kern.kernel @k[%i: si64](%ok: i1) {
  kern.assert %ok, "{} is odd"(%i) : i1, si64
  kern.print "fine"
  kern.return
}
