// Concrete IR as format 1 wrote it, and the source of format1-concrete.mlirbc. Neither file may ever change.
!matrix = !kern.view<?x?xsi32>
!flat = !kern.view<?xsi32>
!strided = !kern.view<?xsi32, strided<[?]>>
!turned = !kern.view<?x?xsi32, strided<[1, ?]>>
!packed = !kern.struct<"Packed", tag: ui8 at 0, value: si32 at 1, size 5>
!records = !kern.view<2x!packed, local>
!values = !kern.view<2xsi32, strided<[?]>, align 1, local>

kern.func @root(%x: f32) -> f32 attributes {outline} {
  %root = kern.sqrt %x : f32
  kern.return %root : f32
}
kern.func @root_ptx(%x: f32) -> f32 {
  %root = kern.asm "sqrt.rn.f32 $0, $1;", "=f,f"(%x) : (f32) -> f32
  kern.return %root : f32
}
kern.remap @root(f32) to @root_ptx on "cuda" since "sm_50" needs ["inline_ptx"]

kern.kernel @fill[%i: si64](%matrix: !matrix, %count: si64) attributes {unchecked} {
  %flat = kern.reshape %matrix(%count) : !matrix to !flat
  %primes = kern.table dense<[2, 3, 5, 7, 11, 13]> : tensor<6xsi32>
  %prime = kern.load %primes[%i] : !kern.view<6xsi32, constant>
  kern.store %prime, %flat[%i] : !flat
  kern.return
}

kern.kernel @show[%i: si64](%matrix: !matrix, %n: si64) {
  %one = kern.constant 1 : si64
  %turned = kern.transpose %matrix order [1, 0] : !matrix to !turned
  %row = kern.subview %turned[%one] axis 1 : !turned to !flat
  %tail = kern.slice %row[%one : : %one] axis 0 : !flat to !strided
  %bytes = kern.reinterpret %row : !flat to !kern.view<?xui8>
  %length = kern.extent %bytes[0] : !kern.view<?xui8>
  %stride = kern.stride %tail[0] : !strided
  %item = kern.load %tail[%i] : !strided
  kern.print "views {} {} {}"(%length, %stride, %item) : si64, si64, si32

  %tag = kern.constant 255 : ui8
  %unknown = kern.undefined : si32
  %blank = kern.make(%tag, %unknown) : !packed
  %record = kern.set %item, %blank["value"] : !packed
  %records = kern.local : !records
  kern.store %record, %records[%one] : !records
  %values = kern.field %records["value"] : !records to !values
  %value = kern.load %values[%one] : !values
  %same = kern.get %record["tag"] : !packed
  kern.print "aggregates {} {}"(%same, %value) : ui8, si32

  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %stop = kern.bitcast %n : si64 to i64
  %x = kern.cast %n : si64 to f32
  %zero = kern.constant 0.0 : f32
  %square = scf.for %j = %c0 to %stop step %c1 iter_args(%sum = %zero) -> f32 : i64 {
    %next = kern.add %sum, %x : f32
    scf.yield %next : f32
  }
  %root = kern.call @root(%square) : (f32) -> f32
  %exact = kern.cmp eq, %root, %x : f32
  kern.assert %exact, "the root is {}"(%root) : i1, f32
  %cosine = math.cos %zero : f32
  %chosen = kern.where %exact, %cosine, %zero : f32
  kern.print "numbers {} {}"(%square, %chosen) : f32, f32
  kern.return
}

kern.program @main(%matrix: !matrix, %n: si64) {
  %rows = kern.extent %matrix[0] : !matrix
  %columns = kern.extent %matrix[1] : !matrix
  %count = kern.mul %rows, %columns : si64
  %one = kern.constant 1 : si64
  kern.launch @fill[%count](%matrix, %count) : !matrix, si64
  %tall = kern.cmp gt, %rows, %one : si64
  scf.if %tall {
    kern.launch @show[%one](%matrix, %n) : !matrix, si64
  }
  kern.return
}
