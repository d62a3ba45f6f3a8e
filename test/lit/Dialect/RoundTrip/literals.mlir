// RUN: bash %S/Inputs/round-trip.sh %s | FileCheck %s

kern.func @literals() {
  // CHECK: kern.literal -18446744073709551617{{$}}
  %beyond64 = kern.literal -18446744073709551617
  // CHECK: kern.literal 255{{$}}
  %hexadecimal = kern.literal 0xFF
  // CHECK: kern.literal 0.1{{$}}
  %tenth = kern.literal 0.1
  // CHECK: kern.literal 3.0{{$}}
  %whole = kern.literal 3.0
  // CHECK: kern.literal 5.0e-324
  %least = kern.literal 5.0e-324
  // CHECK: kern.literal 1.7976931348623157e+308
  %most = kern.literal 1.7976931348623157e308
  // CHECK: kern.literal -0.0
  %zero = kern.literal -0.0
  // CHECK: kern.literal -inf
  %infinity = kern.literal -inf
  // CHECK: kern.literal nan
  %nan = kern.literal nan
  // CHECK: kern.literal true
  %true = kern.literal true
  // CHECK: kern.literal none
  %none = kern.literal none
  // CHECK: kern.literal "caf\C3\A9\0A"
  %text = kern.literal "café\n"
  // CHECK: kern.literal !kern.weak
  %type = kern.literal !kern.weak
  // CHECK: kern.literal @literals
  %function = kern.literal @literals
}
