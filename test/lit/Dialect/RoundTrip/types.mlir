// RUN: bash %S/Inputs/round-trip.sh %s | FileCheck %s

// CHECK: @views(%a: !kern.view<f16>, %b: !kern.view<?x4xi1>, %c: !kern.view<0x?xui8>, %d: !kern.view<1x2x3x4x5x6x7x8xsi8>)
kern.func @views(%a: !kern.view<f16>, %b: !kern.view<?x4xi1>, %c: !kern.view<0x?xui8>,
                 %d: !kern.view<1x2x3x4x5x6x7x8xsi8>) { kern.return }

// CHECK: @layouts(%a: !kern.view<?x?xf32, strided<[?, -1]>>, %b: !kern.view<?xf64, strided<[0]>, align 1, constant>)
kern.func @layouts(%a: !kern.view<?x?xf32, strided<[?, -1]>>,
                   %b: !kern.view<?xf64, constant, align 1, strided<[0]>>) { kern.return }

// A type has one spelling, so what goes without saying is dropped.
// CHECK: @defaults(%a: !kern.view<3x4xf32>)
kern.func @defaults(%a: !kern.view<3x4xf32, strided<[4, 1]>, align 4, global>) { kern.return }

// CHECK: @packed(%a: !kern.struct<"Packed", tag: ui8 at 0, size: f64 at 1, size 9>)
kern.func @packed(%a: !kern.struct<"Packed", tag: ui8 at 0, size: f64 at 1, size 9>) { kern.return }

// CHECK: @names(%a: !kern.struct<"a \22b\22", "two words": f32, at: i1>, %b: !kern.struct<"Empty">)
kern.func @names(%a: !kern.struct<"a \"b\"", "two words": f32, at: i1>, %b: !kern.struct<"Empty">) { kern.return }

// CHECK: @nested(%a: !kern.array<2x!kern.array<3xf32>>, %b: tuple<tuple<>, !kern.view<4xsi32, local>>)
kern.func @nested(%a: !kern.array<2x3xf32>, %b: tuple<tuple<>, !kern.view<4xsi32, local>>) { kern.return }
