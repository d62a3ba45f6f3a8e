// RUN: rm -rf %t && mkdir %t && echo precious > %t/out

// A failed run leaves the output as it was, and nothing beside it.
// RUN: echo 'kern.wrong' | not kern-opt -o %t/out
// RUN: not kern-opt %s --kern-lower-to-target -o %t/out
// RUN: not kern-translate %s --to-ptx --target=sm_1 -o %t/out
// RUN: FileCheck %s --check-prefix=KEPT < %t/out
// RUN: ls -A %t | count 1
// KEPT: precious

// The output may be the input, or a link, which is followed.
// RUN: cp %s %t/out && ln -s out %t/link
// RUN: kern-opt %t/link --kern-insert-checks -o %t/link
// RUN: test -L %t/link
// RUN: FileCheck %s < %t/out
// CHECK: {{^ *}}kern.program @k

// Linking for the CPU once reset -o, so the artifact went to a file named "-".
// RUN: kern-translate %s --to-artifact -o %t/k.kern
// RUN: kern-run %t/k.kern --kernel k --extent 1 | FileCheck %s --check-prefix=RESULT
// RESULT: hello
kern.kernel @k[%i: si64]() {
  kern.print "hello"
  kern.return
}
