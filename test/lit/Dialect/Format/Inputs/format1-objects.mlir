// Every op and attribute for classes, records, references and hidden arguments. Never change this file.
!point = !kern.struct<"Point$1", x: si64, y: si64>

kern.class @"Point$1" attributes {
  methods = {shift = @shift, "op.iadd" = @grow, "op.rmatmul" = @scaled},
  getters = {first = @first}, setters = {first = @set_first}, members = {NINE = @nine}, defaults = {y = @nine}}
kern.class @Base
kern.class @Pair attributes {tuple, fields = ["a", "b"], bases = [@Base]}
kern.class @Box attributes {equatable, frozen, constructor = @new_box}
kern.class @Edge attributes {enumeration, stands_for = "value"}

kern.func @nine() {
  %n = kern.literal 9
  kern.return %n
}
kern.func @first(%self) {
  %x = kern.get %self["x"]
  kern.return %x
}
kern.func @set_first(%self, %value) {
  %p = kern.var "self" = %self {reference}
  %x = kern.literal "x"
  kern.modify %p[%x] = %value
}
kern.func @shift(%self, %by) attributes {positional = 1} {
  %p = kern.var "self" = %self {reference}
  %now = kern.read %p
  %old = kern.get %now["first"]
  %new = kern.add %old, %by
  %first = kern.literal "first"
  kern.modify %p[%first] = %new
}
kern.func @grow(%self, %by) {
  %p = kern.var "self" = %self {reference}
  %y = kern.literal "y"
  kern.modify %p[%y] = %by
  %now = kern.read %p
  kern.return %now
}
kern.func @scaled(%self, %factor) {
  %x = kern.get %self["x"]
  %product = kern.mul %x, %factor
  kern.return %product
}
kern.func @new_box(%items) attributes {variadic = 0} {
  %hidden = kern.provided "n"
  %box = kern.record @Box ["items", "n"](%items, %hidden)
  kern.return %box
}
kern.func @count(%captured) {
  %calls = kern.var "calls" = %captured
  %old = kern.read %calls
  %one = kern.literal 1
  %new = kern.add %old, %one
  kern.assign %new to %calls
}

kern.kernel @main[%i](%n) {
  kern.provide "n" = %n
  %type = kern.literal !point
  %made = kern.apply %type(%n)
  %p = kern.var "p" = %made
  %before = kern.read %p
  %shift = kern.get %before["shift"]
  %nine = kern.get %type["NINE"]
  %none = kern.apply %shift(%nine) keywords ["by"]
  %shifted = kern.read %p
  %grown = kern.add %shifted, %n {kern.in_place}
  kern.assign %grown to %p
  %after = kern.read %p
  %product = kern.operator "matmul"(%n, %after)
  kern.print "structs {} {} {}"(%made, %after, %product)

  %pair_class = kern.literal @Pair
  %pair = kern.apply %pair_class(%n, %nine)
  %box_class = kern.literal @Box
  %box = kern.apply %box_class(%i, %pair) {spread = array<i64: 1>}
  %equal = kern.cmp eq, %box, %box
  %name = kern.literal "WRAP"
  %edge = kern.record @Edge ["name", "value"](%name, %nine)
  %sum = kern.add %edge, %n
  kern.print "records {} {} {} {}"(%pair, %box, %equal, %sum)

  %base = kern.literal @Base
  %class = kern.typeof %pair
  %extends = kern.extends %class, %base
  %has = kern.has %after["shift"]
  %useless = kern.unusable "never used"
  %same = kern.same %useless, %none
  %weak = kern.isa %nine, weak
  %constant = kern.isa %pair, constant
  %record = kern.isa %edge, record
  %function = kern.isa %shift, function
  %string = kern.isa %name, string
  %is_type = kern.isa %class, type
  kern.print "questions {} {} {} {} {} {} {} {} {}"(%extends, %has, %same, %weak, %constant, %record, %function, %string, %is_type)
  kern.if %same {
    kern.refuse "not reached with {}"(%n)
  }
  kern.if %i {
    kern.raise "not reached at {}"(%i)
  }

  %calls = kern.var "calls" = %n
  %shared = kern.capture %calls
  %count = kern.closure @count(%shared)
  %once = kern.apply %count()
  %twice = kern.apply %count()
  %total = kern.read %calls
  kern.print "closures {}"(%total)
}
