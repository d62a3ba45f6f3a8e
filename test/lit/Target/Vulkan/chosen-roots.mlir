// Vulkan cannot choose among pointers to variables. Tables and local arrays that are chosen at run time share one.
// RUN: kern-translate %s --to-spirv -o %t.spv && spirv-val --target-env vulkan1.1 %t.spv
// RUN: spirv-dis %t.spv | FileCheck %s --implicit-check-not=VariablePointers

// CHECK-DAG: %[[TABLES:[0-9]+]] = OpConstantComposite %_arr_uint_uint_8{{.*}} %uint_2 %uint_3 %uint_5 %uint_0
// CHECK-DAG: OpTypeArray %uint %uint_12
// CHECK-DAG: OpVariable %{{.+}} Function %[[TABLES]]
// CHECK-DAG: OpSelect %ulong %{{[0-9]+}} {{%ulong_0 %ulong_16|%ulong_16 %ulong_0}}
!table = !kern.view<3xsi32, constant>
!array = !kern.view<6xsi32, local>
!vector = !kern.view<?xsi32>

kern.kernel @k[%i: si64](%first: i1, %j: si64, %x: !vector, %y: !vector) {
  %primes = kern.table dense<[2, 3, 5]> : tensor<3xsi32>
  %sevens = kern.table dense<7> : tensor<3xsi32>
  %table = kern.where %first, %primes, %sevens : !table
  %a = kern.local : !array
  %b = kern.local : !array
  %array = kern.where %first, %a, %b : !array
  %out = kern.where %first, %x, %y : !vector

  %entry = kern.load %table[%i] : !table
  kern.store %entry, %array[%i] : !array
  %result = kern.load %a[%j] : !array
  kern.store %result, %out[%i] : !vector
  kern.return
}
