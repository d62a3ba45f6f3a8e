// SPIR-V has only logic on booleans, while arith treats i1 as any other integer.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s

// CHECK: OpIAdd %uint
// CHECK: OpSLessThan %bool
// CHECK: OpConvertSToF %float
kern.kernel @k[%i: si64](%a: i1, %b: i1, %c: i1, %x: !kern.view<?xf32>) {
  %sum = arith.addi %a, %b : i1
  %most = arith.maxui %sum, %c : i1
  %low, %high = arith.mului_extended %most, %a : i1
  %total, %carry = arith.addui_extended %low, %c : i1, i1
  %less = arith.cmpi slt, %total, %high : i1
  %zeros = math.ctlz %less : i1
  %ends = math.cttz %carry : i1
  %both = arith.xori %zeros, %ends : i1
  %result = arith.sitofp %both : i1 to f32
  kern.store %result, %x[%i] : !kern.view<?xf32>
  kern.return
}
