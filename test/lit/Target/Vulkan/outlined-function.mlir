// A SPIR-V function gives one value at most, and a loop without trips must give its initial values.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=OpUndef

// CHECK:      %[[PAIR:[^ ]+]] = OpTypeStruct %float %bool
// CHECK:      OpFunction %[[PAIR]]
// CHECK-NEXT: %[[X:[0-9]+]] = OpFunctionParameter %float
// CHECK:      OpStore %[[POWER:[0-9]+]] %[[X]]
// CHECK:      OpLoopMerge %[[END:[0-9]+]]
// CHECK:      %[[END]] = OpLabel
// CHECK-NEXT: %[[RESULT:[0-9]+]] = OpLoad %float %[[POWER]]
// CHECK:      OpCompositeConstruct %[[PAIR]] %[[RESULT]]
kern.func @square(%x: f32, %count: si32) -> (f32, i1) attributes {outline} {
  %times = kern.bitcast %count : si32 to i32
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %power = scf.for %step = %zero to %times step %one iter_args(%y = %x) -> f32 : i32 {
    %next = arith.mulf %y, %y : f32
    scf.yield %next : f32
  }
  %grew = kern.cmp gt, %power, %x : f32
  kern.return %power, %grew : f32, i1
}

kern.kernel @k[%i: si64](%times: si32, %x: !kern.view<?xf32>) {
  %v = kern.load %x[%i] : !kern.view<?xf32>
  %power, %grew = kern.call @square(%v, %times) : (f32, si32) -> (f32, i1)
  %result = kern.where %grew, %power, %v : f32
  kern.store %result, %x[%i] : !kern.view<?xf32>
  kern.return
}
