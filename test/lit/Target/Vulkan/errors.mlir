// RUN: kern-opt %s --kern-set-target=vulkan --kern-lower-to-target --split-input-file --verify-diagnostics

gpu.module @kernels {
  func.func private @table(%at: i64) -> i32 {
    // expected-error @below {{this table takes 280000 bytes, but Vulkan has room for 262128; pass it as a view}}
    %table = kern.mem.table dense<1> : tensor<70000xi32> -> !kern.root<constant>
    %entry = kern.mem.load %table[%at] align 4 : !kern.root<constant>, i64 -> i32
    return %entry : i32
  }
}

// -----
gpu.module @kernels {
  func.func private @lanes(%root: !kern.root<global>, %at: i64) {
    // expected-error @below {{'kern.mem.load' op cannot be lowered for OpenCL or Vulkan in this form}}
    %lanes = kern.mem.load %root[%at] align 16 : !kern.root<global>, i64 -> vector<4xf32>
    return
  }
}

// -----
gpu.module @kernels {
  func.func private @flat() -> i64 {
    %array = kern.mem.local 16 align 8 : !kern.root<local>
    // expected-error @below {{'kern.mem.address' op cannot be lowered for OpenCL or Vulkan in this form}}
    %address = kern.mem.address %array : !kern.root<local>
    return %address : i64
  }
}

// -----
gpu.module @kernels {
  func.func private @wide(%x: i64) {
    // expected-error @below {{uses the type 'i128', which cannot be lowered for OpenCL or Vulkan}}
    %wide = arith.extui %x : i64 to i128
    return
  }
}

// -----
gpu.module @kernels {
  func.func private @rounded(%x: f64) -> f32 {
    // expected-error @below {{'arith.truncf' op cannot have a rounding mode on OpenCL or Vulkan}}
    %narrow = arith.truncf %x upward : f64 to f32
    return %narrow : f32
  }
}

// -----
gpu.module @kernels {
  // expected-error @below {{a function cannot call itself on OpenCL or Vulkan}}
  func.func private @endless() {
    func.call @endless() : () -> ()
    return
  }
}
