// The trial of the low-level form on its strictest target: records in device memory, and an array of one thread that is
// indexed at run time.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-val --target-env vulkan1.2 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=OpCapability --implicit-check-not=DescriptorSet

// CHECK:      OpCapability Shader
// CHECK-NEXT: OpCapability Int64
// CHECK-NEXT: OpCapability SignedZeroInfNanPreserve
// CHECK-NEXT: OpCapability RoundingModeRTE
// CHECK-NEXT: OpCapability PhysicalStorageBufferAddresses
// CHECK:      OpMemoryModel PhysicalStorageBuffer64 GLSL450
// CHECK:      OpEntryPoint GLCompute %[[KERNEL:[^ ]+]] "heaviest_kind$
// CHECK:      %[[BINS:.+]] = OpTypeArray %uint %uint_8
// CHECK:      %[[POINTER:.+]] = OpTypePointer Function %[[BINS]]
// CHECK:      %[[KERNEL]] = OpFunction
// CHECK:      %[[ARRAY:.+]] = OpVariable %[[POINTER]] Function
// CHECK:      OpLoopMerge
// CHECK:      OpConvertUToPtr
// CHECK:      OpLoad %float %{{[0-9]+}} Aligned 4
// CHECK:      OpAccessChain %_ptr_Function_uint %[[ARRAY]] %{{[0-9]+$}}

!particle = !kern.struct<"Particle", mass: f32, kind: si32>

// Sums the masses in each row by kind, and gives the kind with the greatest sum.
kern.kernel @heaviest[%i](%particles, %out) {
  %zero = kern.literal 0
  %eight = kern.literal 8
  %real = kern.literal f32
  %sums = kern.local(%eight, %real)
  %row = kern.load %particles[%i]
  kern.for %particle in %row {
    %kind = kern.get %particle["kind"]
    %mass = kern.get %particle["mass"]
    %before = kern.load %sums[%kind]
    %after = kern.add %before, %mass
    kern.store %after, %sums[%kind]
  }

  %best = kern.var "best" = %zero
  %kinds = kern.range %eight
  kern.for %kind in %kinds {
    %leader = kern.read %best
    %most = kern.load %sums[%leader]
    %sum = kern.load %sums[%kind]
    %heavier = kern.cmp gt, %sum, %most
    kern.if %heavier {
      kern.assign %kind to %best
    }
  }
  %kind = kern.read %best
  %mass = kern.load %sums[%kind]
  %record = kern.literal !particle
  %result = kern.apply %record(%mass, %kind)
  kern.store %result, %out[%i]
  kern.return
}

kern.instance @heaviest_kind = @heaviest[si64](!kern.view<?x?x!particle>, !kern.view<?x!particle>)
