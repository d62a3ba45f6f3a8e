// A byte-order mark and CRLF change nothing. UTF-16 is refused by name.
// RUN: kern-translate %s --to-ptx | grep -v '[.]file' > %t.ptx
// RUN: sed '1s/^/\xEF\xBB\xBF/; s/$/\r/' %s > %t.größe.mlir
// RUN: kern-translate %t.größe.mlir --to-ptx | grep -v '[.]file' | diff - %t.ptx
// A debugger finds the file by its name, but PTX is ASCII.
// RUN: kern-translate %t.größe.mlir --to-artifact | grep -a größe > /dev/null
// RUN: kern-translate %t.größe.mlir --to-ptx | not grep größe
// RUN: kern-opt %t.größe.mlir | FileCheck %s
// RUN: iconv -f UTF-8 -t UTF-16 %s > %t.wide.mlir
// RUN: not kern-opt %t.wide.mlir 2>&1 | FileCheck %s --check-prefix=WIDE
// RUN: not kern-translate %t.wide.mlir --to-ptx 2>&1 | FileCheck %s --check-prefix=WIDE

// CHECK: kern.kernel @k
// WIDE: wide.mlir: error: the file is UTF-16; save it as UTF-8
kern.kernel @k[%i: si64]() { kern.return }
