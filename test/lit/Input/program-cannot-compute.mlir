// RUN: split-file --leading-lines %s %t
// RUN: not kern-translate %t/load.mlir --to-artifact 2>&1 | FileCheck %s -DOP=kern.load
// RUN: not kern-translate %t/float.mlir --to-artifact 2>&1 | FileCheck %s -DOP=kern.add

// CHECK: error: '[[OP]]' op cannot run on the host; a program computes with kern's ops on integers and i1

//--- load.mlir
kern.kernel @k[%i: si64]() { kern.return }
kern.program @p(%count: !kern.view<si64>) {
  %n = kern.load %count[] : !kern.view<si64>
  kern.launch @k[%n]()
  kern.return
}

//--- float.mlir
kern.kernel @k[%i: si64](%x: f32) { kern.return }
kern.program @p(%n: si64, %x: f32) {
  %y = kern.add %x, %x : f32
  kern.launch @k[%n](%y) : f32
  kern.return
}
