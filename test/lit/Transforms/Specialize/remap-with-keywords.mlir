// A rule's types are those of the first parameters, in whatever order keywords give them.
// RUN: kern-opt %s --kern-specialize | FileCheck %s

kern.func @original(%x, %n) { kern.print "original" }
kern.func @replacement(%x, %n) { kern.print "replacement" }
kern.remap @original(f32) to @replacement

kern.kernel @k[%i](%x) {
  %f = kern.literal @original
  %r = kern.apply %f(%i, %x) keywords ["n", "x"]
}
// CHECK: kern.call @replacement
kern.instance @floats = @k[si64](f32)
