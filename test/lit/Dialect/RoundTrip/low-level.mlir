// RUN: bash %S/Inputs/round-trip.sh %s | FileCheck %s
!global = !kern.root<global>

// CHECK: kern.mem.load %{{.*}}[%{{.*}}] if %{{.*}} align 4 : <global>, vector<4xi64> -> vector<4xf32>
func.func @memory(%root: !global, %at: i64, %lanes: vector<4xi64>, %mask: vector<4xi1>) {
  %gathered = kern.mem.load %root[%lanes] if %mask align 4 : !global, vector<4xi64> -> vector<4xf32>
  kern.mem.store %gathered, %root[%at] if %mask align 16 : vector<4xf32>, !global, i64
  %word = kern.mem.load %root[%at] align 8 : !global, i64 -> i64
  %old = kern.mem.atomic add %root[%at], %word relaxed device : !global -> i64
  %local = kern.mem.local 64 align 8 : !kern.root<local>
  %table = kern.mem.table dense<[1, 2]> : tensor<2xi8> -> !kern.root<constant>
  %address = kern.mem.address %local : !kern.root<local>
  %again = kern.mem.root %address : !global
  kern.mem.trap %root, %again(%old, %at) : !global, !global
  return
}
