// Every op on groups, atomics and windows, in a generic kernel and in a concrete one.
kern.func @later(%x, %y) {
  kern.return %y
}

kern.func @twice(%x) {
  %y = kern.add %x, %x
  kern.return %y
}

kern.kernel @generic(%x) attributes {occupancy = 2} {
  %zero = kern.literal 0
  %one = kern.literal 1
  %four = kern.literal 4
  %type = kern.get %x["dtype"]
  %t = kern.thread_id
  %g = kern.group_id axis -1
  %size = kern.group_size(%zero)
  %count = kern.group_count
  %i = kern.global_id
  %tile = kern.shared(%size, %type)
  kern.prefetch %x[%i]
  %from = kern.window %x[%i], %one
  %to = kern.window %tile[%t], %one
  kern.copy_async %from, %to
  kern.wait_copies
  %own = kern.load_vector %to
  kern.store_vector %own, %to
  kern.group.barrier
  %order = kern.literal "acq_rel"
  %scope = kern.literal "group"
  %added = kern.atomic add %tile[%zero], %one options(%order, %scope)
  kern.fence(%scope)
  %twice = kern.literal @twice
  %doubled = kern.atomic update %x[%i], %twice
  %later = kern.literal @later
  %sum = kern.group.reduce %t by add
  %below = kern.group.scan exclusive %t by %later identity %four
  %third = kern.group.broadcast %below, %four
  %some = kern.group.any %t
  %every = kern.group.all %t
  %many = kern.group.count %t
  %first = kern.cmp eq, %t, %zero
  kern.if %first {
    %total = kern.load %tile[%zero]
    kern.print "generic {} {} {} {} {} {} {} {} {} {}"(%g, %size, %count, %total, %sum, %below, %third, %some, %every, %many)
  }
  kern.return
}
kern.instance @generic_six = @generic[si64](!kern.view<?xsi32>) attributes {group_shape = array<i64: 6>}

kern.func @sum_below(%limit: si64, %x: si64, %y: si64) -> si64 {
  %sum = kern.add %x, %y : si64
  %least = kern.min %sum, %limit : si64
  kern.return %least : si64
}

kern.kernel @concrete(%x: !kern.view<?xsi64>, %n: si64) attributes {group_shape = array<i64: 2, 3>} {
  %zero = kern.constant 0 : si64
  %one = kern.constant 1 : si64
  %row = kern.thread_id axis 0 : si64
  %i = kern.global_id axis -1 : si64
  %lane = kern.warp.lane : si64
  %warp = kern.warp.id : si64
  %size = kern.warp.size : si64
  %warps = kern.warp.count : si64
  %cells = kern.shared(%n) : !kern.view<?xsi64, shared>
  %stored = kern.atomic store %cells[%lane], %i order release scope group : !kern.view<?xsi64, shared>
  kern.warp.barrier
  kern.fence scope group
  %read = kern.atomic load %cells[%one] order acquire : !kern.view<?xsi64, shared>
  %old = kern.atomic compare_exchange %x[%lane], %zero, %one : !kern.view<?xsi64>
  %pair = kern.window %cells[%one] : !kern.view<?xsi64, shared> to !kern.view<2xsi64, shared>
  %both = kern.load_vector %pair : !kern.view<2xsi64, shared>
  %second = kern.get %both[1] : tuple<si64, si64>
  %taken = kern.warp.shuffle %lane, %one : si64
  %up = kern.warp.shuffle_up %lane, %one : si64
  %down = kern.warp.shuffle_down %lane, %one : si64
  %across = kern.warp.shuffle_xor %lane, %one : si64
  %first = kern.cmp eq, %lane, %zero : si64
  %lanes = kern.warp.ballot %first : ui64
  %alike = kern.warp.match %row : si64
  %some = kern.warp.any %first : i1
  %every = kern.warp.all %first : i1
  %capped = kern.warp.reduce %lane by @sum_below(%n : si64) : si64
  %before = kern.warp.scan exclusive %lane by mul : si64
  scf.if %first {
    kern.print "positions {} {}"(%warp, %warps) : si64, si64
    kern.print "memory {} {} {}"(%read, %old, %second) : si64, si64, si64
    kern.print "shuffles {} {} {} {}"(%taken, %up, %down, %across) : si64, si64, si64, si64
    kern.print "votes {} {} {} {} {} {}"(%lanes, %alike, %some, %every, %capped, %before) : ui64, ui64, i1, i1, si64, si64
  }
  kern.return
}
