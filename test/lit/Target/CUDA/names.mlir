// A symbol may be any text, but a name in PTX may not; and a message is never part of the code.
// RUN: kern-translate %s --to-ptx | tee %t.ptx | FileCheck %s --implicit-check-not='exit;'
// RUN: cat %t.ptx | %ptxas -arch=sm_75
// RUN: kern-run %s --device cpu --kernel 'größe.1' --extent 1 | FileCheck %s --check-prefix=RESULT

// CHECK-COUNT-8: .visible .entry
// RESULT: "; exit; %s 0
kern.kernel @k[%i]() { kern.print "\"; exit; %s {}"(%i) }
kern.instance @"größe.1" = @k[si64]()
kern.instance @"1 a" = @k[si64]()
kern.instance @"1-a" = @k[si64]()
kern.instance @"llvm.trap" = @k[si64]()
