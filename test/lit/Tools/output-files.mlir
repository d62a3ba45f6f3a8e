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

// A link may lead to no file yet, and a file keeps its mode.
// RUN: ln -s later %t/dangling && kern-opt %s -o %t/dangling && test -L %t/dangling
// RUN: chmod 604 %t/later && kern-opt %s -o %t/later && stat -c %%a %t/later | grep -x 604

// A name for a descriptor is written where that stands.
// RUN: echo precious > %t/log && kern-opt %s -o /dev/stdout >> %t/log
// RUN: FileCheck %s --check-prefix=KEPT < %t/log && grep -q kern.print %t/log

// Linking for the CPU resets LLVM's options, -o among them.
// RUN: kern-translate %s --to-artifact -o %t/k.kern
// RUN: kern-run %t/k.kern --kernel k --extent 1 | FileCheck %s --check-prefix=RESULT
// RESULT: hello
kern.kernel @k[%i: si64]() {
  kern.print "hello"
  kern.return
}
