// RUN: kern-opt %s --kern-inline --split-input-file --verify-diagnostics

// expected-error @below {{the function calls itself}}
kern.func @f() -> () {
  kern.call @f()
  kern.return
}
