// Generic IR as format 1 wrote it, and the source of format1-generic.mlirbc. Neither file may ever change.
!point = !kern.struct<"Point", x: f32, y: f32>

kern.func @ten() {
  %ten = kern.literal 10
  kern.return %ten
}
kern.func @scale(%x, %by) attributes {defaults = {by = @ten}} {
  %product = kern.mul %x, %by
  kern.return %product
}
kern.func @negate(%x) {
  %negated = kern.neg %x
  kern.return %negated
}
kern.remap "kern.ceil"(f32) to @negate

kern.func @numbers(%n) {
  %x = kern.cast %n to f32
  %square = kern.mul fast %x, %x
  %root = kern.sqrt %square
  %remapped = kern.ceil %x
  %zero = kern.sub %x, %x
  %one = kern.exp %zero
  %bits = kern.bitcast %one to ui32
  %set = kern.popcount %bits
  %less = kern.cmp lt, %remapped, %root
  %chosen = kern.where %less, %root, %one
  %type = kern.typeof %x
  %real = kern.isa %type, float
  %double = kern.supports "f64"
  kern.if %real {
    kern.print "numbers {} {} {} {}"(%remapped, %set, %chosen, %double)
  } else {
    %never = kern.unsupported "not reached"
  }
}

kern.func @statements(%n) {
  %zero = kern.literal 0
  %two = kern.literal 2
  %total = kern.var "total" = %zero
  %range = kern.range %n
  kern.for %j in %range {
    %skip = kern.cmp eq, %j, %two
    kern.if %skip {
      kern.continue
    }
    %old = kern.read %total
    %new = kern.add %old, %j
    kern.assign %new to %total
  }
  kern.while {
    kern.condition %n
  } do {
    kern.break
  }
  %sum = kern.read %total
  kern.assert %sum, "the sum below {} is 0"(%n)
  %negative = kern.cmp lt, %sum, %zero
  kern.if %negative {
    kern.raise "the sum is negative"
  }
  %closure = kern.closure @scale(%sum)
  %doubled = kern.apply %closure(%two) keywords ["by"]
  %tenfold = kern.call @scale(%sum)
  kern.return %doubled, %tenfold
}

kern.func @views(%matrix, %n) {
  %one = kern.literal 1
  %two = kern.literal 2
  %minus = kern.literal -1
  %last = kern.from_end %minus
  kern.store %n, %matrix[%one, %last]
  %turned = kern.transpose %matrix
  %column = kern.subview %turned[%two] axis 0
  %reversed = kern.slice %column[: : %minus] axis 0
  %flat = kern.reshape %matrix(%minus)
  %bytes = kern.reinterpret %flat to ui8
  %length = kern.extent %bytes[0]
  %stride = kern.stride %reversed[0]
  %item = kern.load %column[%one]

  %type = kern.literal !point
  %point = kern.apply %type(%one, %two)
  %moved = kern.set %item, %point["x"]
  %points = kern.local(%two, %type)
  %same = kern.update %points[%one] = %moved
  %xs = kern.field %points["x"]
  %x = kern.load %xs[%one]
  %y = kern.get %moved["y"]
  %pair = kern.make(%x, %y)
  kern.print "views {} {} {}"(%length, %stride, %pair)
}

kern.kernel @everything[%i](%matrix, %n, %label) attributes {group_size = 32} {
  kern.print "{}"(%label)
  kern.call @numbers(%n)
  %results = kern.call @statements(%n)
  %doubled, %tenfold = kern.unpack %results into 2
  kern.print "statements {} {}"(%doubled, %tenfold)
  kern.call @views(%matrix, %n)
  kern.return
}
kern.instance @main = @everything[si64](!kern.view<?x?xsi32>, si64, const "generic")
