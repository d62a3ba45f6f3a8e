// Finding a default is a call too, and once recursed until the stack ran out.
// RUN: not kern-opt %s --kern-specialize 2>&1 | FileCheck %s

// CHECK: error: {{.*}}'f'
kern.func @f(%x) attributes {defaults = {x = @f}} {}
kern.kernel @k[%i]() { kern.call @f() }
kern.instance @main = @k[si64]()
