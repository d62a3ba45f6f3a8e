// RUN: bash %S/Inputs/round-trip.sh %s | FileCheck %s
!vec = !kern.view<?xf32>

// CHECK: kern.func @scale(%x, %by) attributes {defaults = {by = @two}, outline}
kern.func @scale(%x, %by) attributes {defaults = {by = @two}, outline} {
  %two = kern.call @two()
  kern.call @scale(%x, %two)
}
// Without parameters, the arrow alone tells a concrete function from a generic one.
// CHECK: kern.func @two() {
// CHECK: kern.func @nothing() -> () {
kern.func @two() {}
kern.func @nothing() -> () { kern.return }

// CHECK: kern.func @pair(%x: f32) -> (f32, f32)
kern.func @pair(%x: f32) -> (f32, f32) {
  kern.call @nothing() : () -> ()
  %true = kern.constant true
  kern.assert %true, "{{{}}}"(%x) : i1, f32
  kern.print "{} {}"(%x, %true) : f32, i1
  kern.return %x, %x : f32, f32
}

// CHECK: attributes {names = ["gr\C3\B6\C3\9Fe"]}
kern.func @foreign_name(%0) attributes {names = ["größe"]} {}

// CHECK: kern.kernel @generic[%i](%a, %b, %c) attributes {fast_math, group_size = 64 : i64, unchecked}
kern.kernel @generic[%i](%a, %b, %c) attributes {fast_math, group_size = 64, unchecked} {}
// CHECK: kern.instance @a = @generic[si64, si64](const @two, const -1.5, !kern.weak) attributes {fast_math}
kern.instance @a = @generic[si64, si64](const @two, const -1.5, !kern.weak) attributes {fast_math}
// CHECK: kern.instance @b = @generic[si64](const f32, const none, f32){{$}}
kern.instance @b = @generic[si64](const f32, const none, f32)

// CHECK: attributes {aligned = array<i64: 0>, variant = #kern.variant<fast>}
kern.kernel @concrete[%i: si64, %j: si64](%x: !vec) attributes {aligned = array<i64: 0>, variant = #kern.variant<fast>} {
  kern.return
}

// CHECK: kern.remap @scale to @two{{$}}
// CHECK: kern.remap "kern.pow"(f32, f32) to @scale on "cuda" since "sm_80" needs ["fast_math", "fma"]
kern.remap @scale to @two
kern.remap "kern.pow"(f32, f32) to @scale needs ["fast_math", "fma"] since "sm_80" on "cuda"

// CHECK: kern.program @bracketed[%n: si64](%x: !kern.view<?xf32>)
// CHECK: kern.launch @concrete[%n, %{{.*}}](%x) : !kern.view<?xf32>
kern.program @bracketed[%n: si64](%x: !vec) {
  %address = kern.address %x : !vec
  kern.launch @concrete[%n, %address](%x) : !vec
  kern.return
}
// CHECK: kern.program @plain() {
kern.program @plain() { kern.return }
