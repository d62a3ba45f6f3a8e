// RUN: kern-opt %s --kern-remap-intrinsics --split-input-file --verify-diagnostics

kern.func @f(%x: f32, %n: i32) {
  // expected-error @below {{'math.fpowi' op is not supported; write it with the ops that kern has}}
  %r = math.fpowi %x, %n : f32, i32
  kern.return
}
