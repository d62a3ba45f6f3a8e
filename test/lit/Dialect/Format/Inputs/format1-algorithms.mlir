!ints = !kern.view<?xsi32>
!counts = !kern.view<?xsi64>

kern.kernel @show[%i: si64](%a: !ints, %b: !ints, %c: !counts) {
  %x = kern.load %a[%i] : !ints
  %y = kern.load %b[%i] : !ints
  %z = kern.load %c[%i] : !counts
  kern.print "{}: {} {} {}"(%i, %x, %y, %z) : si64, si32, si32, si64
  kern.return
}
kern.kernel @start[%i: si64](%x: !ints) {
  %v = kern.cast %i : si64 to si32
  kern.store %v, %x[%i] : !ints
  kern.return
}

kern.program @concrete(%n: si64, %limit: si32) {
  %one = kern.constant 1 : si64
  %units = kern.compute_units : si64
  %x = kern.scratch(%n) : !ints
  %y = kern.scratch(%n) : !ints
  %z = kern.scratch zeroed(%n) : !ints
  %total = kern.scratch(%one) : !ints
  %order = kern.scratch(%n) : !counts
  %count = kern.scratch(%one) : !counts
  kern.launch @start[%n](%x) : !ints

  kern.reduce %x into %total : !ints, !ints by add map(%v: si32) {
    %square = kern.mul %v, %v : si32
    kern.yield %square : si32
  }
  kern.select %x into %z, %count : !ints, !ints, !counts keep(%v: si32) {
    %high = kern.cmp gt, %v, %limit : si32
    kern.yield %high : i1
  }
  kern.launch @show[%one](%total, %z, %count) : !ints, !ints, !counts

  kern.scan exclusive %x into %y : !ints, !ints identity %limit : si32 combine(%l: si32, %r: si32) {
    kern.yield %r : si32
  }
  kern.sort descending %x, %y into %x, %z : !ints, !ints, !ints, !ints
  kern.argsort %x into %order : !ints, !counts
  kern.launch @show[%n](%x, %z, %order) : !ints, !ints, !counts

  kern.histogram %z into %order : !ints, !counts
  kern.launch @show[%n](%x, %z, %order) : !ints, !ints, !counts
  kern.return
}

kern.func @square(%v) {
  %square = kern.mul %v, %v
  kern.return %square
}
kern.func @tell(%i, %sums) {
  %sum = kern.load %sums[%i]
  kern.print "{}: {}"(%i, %sum)
}
kern.program @generic(%x) {
  %n = kern.extent %x[0]
  %type = kern.literal si64
  %sums = kern.scratch(%n, %type)
  %square = kern.closure @square()
  kern.scan inclusive %x into %sums by add map %square
  %tell = kern.closure @tell()
  kern.dispatch %tell[%n](%sums)
}
