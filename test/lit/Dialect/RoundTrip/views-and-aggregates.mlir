// RUN: bash %S/Inputs/round-trip.sh %s | FileCheck %s
!matrix = !kern.view<?x4xf32>
!rows = !kern.view<?x?xf32, strided<[?, ?]>>
!point = !kern.struct<"Point", x: f32, y: f32>

// CHECK-LABEL: @generic
// CHECK: kern.load unchecked %v[%i, %i]{{$}}
// CHECK: kern.transpose %v order [1, 0]
kern.func @generic(%v, %i) {
  %item = kern.load unchecked %v[%i, %i]
  kern.store %item, %v[]
  %extent = kern.extent %v[1]
  %stride = kern.stride %v[0]
  %row = kern.subview %v[%i] axis 0
  %all = kern.slice %v[:] axis 0
  %from = kern.slice %v[%i :] axis 0
  %to = kern.slice %v[: %i] axis 0
  %every = kern.slice unchecked %v[: : %i] axis 1
  %reversed = kern.transpose %v
  %ordered = kern.transpose %v order [1, 0]
  %flat = kern.reshape %v(%i)
  %named = kern.reinterpret %v to ui8
  %computed = kern.reinterpret %v to %i
  %field = kern.field %v["x"]
  %local = kern.local(%i, %i)
  %tuple = kern.make(%v, %i)
  %first = kern.get %tuple[0]
  %changed = kern.set %i, %v["x"]
}

// CHECK-LABEL: @concrete
// CHECK: kern.subview %v[%i] axis 1 : !kern.view<?x4xf32> to !kern.view<?xf32, strided<[4]>>
// CHECK: kern.table dense<[2, 3, 5]> : tensor<3xsi32>
kern.func @concrete(%v: !matrix, %points: !kern.view<?x!point>, %i: si64) {
  %item = kern.load %v[%i, %i] : !matrix
  kern.store unchecked %item, %v[%i, %i] : !matrix
  %extent = kern.extent %v[1] : !matrix
  %stride = kern.stride %v[0] : !matrix
  %column = kern.subview %v[%i] axis 1 : !matrix to !kern.view<?xf32, strided<[4]>>
  %part = kern.slice %v[%i : %i : %i] axis 0 : !matrix to !rows
  %turned = kern.transpose %v : !matrix to !kern.view<4x?xf32, strided<[1, 4]>>
  %flat = kern.reshape %v(%i) : !matrix to !kern.view<?xf32>
  %bytes = kern.reinterpret %v : !matrix to !kern.view<?x?xui8>
  %vague = kern.cast %v : !matrix to !rows
  %field = kern.field %points["y"] : !kern.view<?x!point> to !kern.view<?xf32, strided<[?]>>
  %local = kern.local : !kern.view<2x5xsi32, local>
  %table = kern.table dense<[2, 3, 5]> : tensor<3xsi32>
  %point = kern.make(%item, %item) : !point
  %array = kern.make(%i, %i) : !kern.array<2xsi64>
  %empty = kern.make() : tuple<>
  %x = kern.get %point["x"] : !point
  %changed = kern.set %i, %array[1] : !kern.array<2xsi64>
  kern.return
}
