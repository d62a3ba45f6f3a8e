// RUN: kern-opt %s --kern-compile=target=x86-64-v3 --split-input-file --verify-diagnostics

kern.kernel @k[%i: si64](%out: !kern.view<f32>) {
  // expected-error @below {{this local array takes 65540 bytes, but 65536 are left of the 65536 that a thread has on x86-64-v3}}
  %a = kern.local : !kern.view<16385xf32, local>
  %x = kern.load %a[%i] : !kern.view<16385xf32, local>
  kern.store %x, %out[] : !kern.view<f32>
  kern.return
}

// -----
kern.kernel @k[%i: si64](%x: f32) {
  // expected-error @below {{kern.asm is for CUDA, but the target is x86-64-v3; use it in a remap rule}}
  %r = kern.asm "abs.f32 $0, $1;", "=f,f"(%x) : (f32) -> f32
  kern.print "{}"(%r) : f32
  kern.return
}
