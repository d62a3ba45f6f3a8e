// RUN: kern-opt %s --split-input-file --verify-diagnostics

// expected-error @below {{the element of a view is i1, si8 to si64, ui8 to ui64, f16 to f64, or a struct of those, but this is 'i32'}}
!t = !kern.view<?xi32>

// -----
// expected-error @below {{the element of a view is}}
!t = !kern.view<?x!kern.struct<"Holder", v: !kern.view<f32>>>

// -----
// expected-error @below {{a view has at most 8 axes, but this has 9}}
!t = !kern.view<1x1x1x1x1x1x1x1x1xf32>

// -----
// expected-error @below {{the view has 2 axes, but 1 strides}}
!t = !kern.view<?x?xf32, strided<[1]>>

// -----
// expected-error @below {{the alignment must be a power of two, and at most 4}}
!t = !kern.view<?xf32, align 16>

// -----
// expected-error @below {{the alignment must be a power of two}}
!t = !kern.view<?xf32, align 0>

// -----
// expected-error @below {{size or strides in bytes do not fit in 64 bits}}
!t = !kern.view<4294967296x4294967296xf32>

// -----
// expected-error @below {{expected 'strided', 'align', 'global', 'shared', 'local' or 'constant'}}
!t = !kern.view<?xf32, dense>

// -----
// expected-error @below {{two fields named "x"}}
!t = !kern.struct<"S", x: f32, x: f32>

// -----
// expected-error @below {{the field "x" cannot have the type 'index'}}
!t = !kern.struct<"S", x: index>

// -----
// expected-error @below {{a struct holds at most 16384 numbers}}
!t = !kern.struct<"S", x: !kern.array<4x4096xf32>, y: f32>

// -----
// expected-error @below {{needs an offset for every field, and a size}}
!t = !kern.struct<"S", x: f32 at 0, y: f32, size 8>

// -----
// expected-error @below {{the field "x" does not fit in the struct's 4 bytes}}
!t = !kern.struct<"S", x: f32 at 1, size 4>

// -----
// expected-error @below {{an array has 1 to 4096 items}}
!t = !kern.array<4097xf32>

// -----
// expected-error @below {{an array needs a size}}
!t = !kern.array<f32>
