gpu.module @kernels {
  memref.global "private" constant @primes : memref<4xi32> = dense<[2, 3, 5, 7]>

  func.func private @collatz(%start: i32) -> i32 {
    %c0 = arith.constant 0 : i32
    %c1 = arith.constant 1 : i32
    %c3 = arith.constant 3 : i32
    %limit = arith.constant 100 : i32
    cf.br ^test(%start, %c0 : i32, i32)
  ^test(%n: i32, %steps: i32):
    %done = arith.cmpi ule, %n, %c1 : i32
    cf.cond_br %done, ^exit, ^long
  ^long:
    %late = arith.cmpi eq, %steps, %limit : i32
    cf.cond_br %late, ^give_up, ^step
  ^give_up:
    %minus = arith.constant -1 : i32
    return %minus : i32
  ^step:
    %next = arith.addi %steps, %c1 : i32
    %bit = arith.andi %n, %c1 : i32
    cf.switch %bit : i32, [default: ^odd, 0: ^even]
  ^even:
    %half = arith.shrui %n, %c1 : i32
    cf.br ^test(%half, %next : i32, i32)
  ^odd:
    %triple = arith.muli %n, %c3 : i32
    %more = arith.addi %triple, %c1 : i32
    cf.br ^test(%more, %next : i32, i32)
  ^exit:
    return %steps : i32
  }

  gpu.func @branches(%x: memref<?xi32>) kernel attributes {known_block_size = array<i32: 32, 1, 1>} {
    %c0 = arith.constant 0 : index
    %i = gpu.global_id x
    %n = memref.dim %x, %c0 : memref<?xi32>
    %inside = arith.cmpi ult, %i, %n : index
    cf.cond_br %inside, ^work, ^skip
  ^skip:
    gpu.return
  ^work:
    %v = memref.load %x[%i] : memref<?xi32>
    %steps = func.call @collatz(%v) : (i32) -> i32
    memref.store %steps, %x[%i] : memref<?xi32>
    gpu.return
  }

  gpu.func @transpose(%in: memref<?x?xf32>, %out: memref<?x?xf32>)
      workgroup(%tile: memref<8x8xf32, #gpu.address_space<workgroup>>)
      kernel attributes {known_block_size = array<i32: 8, 8, 1>} {
    %tx = gpu.thread_id x
    %ty = gpu.thread_id y
    %bx = gpu.block_id x
    %by = gpu.block_id y
    %size = gpu.block_dim x
    %left = arith.muli %bx, %size : index
    %top = affine.apply affine_map<(b) -> (b * 8)>(%by)
    %from = memref.subview %in[%top, %left] [8, 8] [1, 1] : memref<?x?xf32> to memref<8x8xf32, strided<[?, 1], offset: ?>>
    %to = memref.subview %out[%left, %top] [8, 8] [1, 1] : memref<?x?xf32> to memref<8x8xf32, strided<[?, 1], offset: ?>>
    %v = memref.load %from[%ty, %tx] : memref<8x8xf32, strided<[?, 1], offset: ?>>
    memref.store %v, %tile[%ty, %tx] : memref<8x8xf32, #gpu.address_space<workgroup>>
    gpu.barrier
    %w = memref.load %tile[%tx, %ty] : memref<8x8xf32, #gpu.address_space<workgroup>>
    memref.store %w, %to[%ty, %tx] : memref<8x8xf32, strided<[?, 1], offset: ?>>
    gpu.return
  }

  // out: the sum of each 32 by shuffles, the group's unsigned maximum, and its xor by a region.
  gpu.func @collectives(%x: memref<?xi32>, %out: memref<3x?xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %one = arith.constant 1 : i32
    %width = arith.constant 32 : i32
    %i = gpu.global_id x
    %v = memref.load %x[%i] : memref<?xi32>
    %sum:2 = scf.while (%s = %v, %by = %one) : (i32, i32) -> (i32, i32) {
      %more = arith.cmpi slt, %by, %width : i32
      scf.condition(%more) %s, %by : i32, i32
    } do {
    ^bb0(%s: i32, %by: i32):
      %other, %valid = gpu.shuffle xor %s, %by, %width : i32
      %both = arith.addi %s, %other : i32
      %twice = arith.shli %by, %one : i32
      scf.yield %both, %twice : i32, i32
    }
    %most = gpu.all_reduce maxui %v uniform {} : (i32) -> i32
    %mixed = gpu.all_reduce %v uniform {
    ^bb0(%l: i32, %r: i32):
      %m = arith.xori %l, %r : i32
      gpu.yield %m : i32
    } : (i32) -> i32
    memref.store %sum#0, %out[%c0, %i] : memref<3x?xi32>
    memref.store %most, %out[%c1, %i] : memref<3x?xi32>
    memref.store %mixed, %out[%c2, %i] : memref<3x?xi32>
    gpu.return
  }

  gpu.func @subgroups(%out: memref<?xi32>) kernel attributes {known_block_size = array<i32: 64, 1, 1>} {
    %one = arith.constant 1 : i32
    %i = gpu.global_id x
    %count = gpu.subgroup_reduce add %one : (i32) -> i32
    %size = arith.index_cast %count : i32 to index
    %which = gpu.subgroup_id : index
    %lane = gpu.lane_id
    %start = arith.muli %which, %size : index
    %thread = arith.addi %start, %lane : index
    %v = arith.index_cast %thread : index to i32
    memref.store %v, %out[%i] : memref<?xi32>
    gpu.return
  }

  // totals: the sum, the unsigned maximum, the product, and the xor.
  gpu.func @atomics(%x: memref<?xi32>, %totals: memref<4xi32>, %real: memref<f32>) kernel attributes {known_block_size = array<i32: 16, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %i = gpu.global_id x
    %v = memref.load %x[%i] : memref<?xi32>
    %f = arith.sitofp %v : i32 to f32
    %0 = memref.atomic_rmw addi %v, %totals[%c0] : (i32, memref<4xi32>) -> i32
    %1 = memref.atomic_rmw maxu %v, %totals[%c1] : (i32, memref<4xi32>) -> i32
    %2 = memref.atomic_rmw muli %v, %totals[%c2] : (i32, memref<4xi32>) -> i32
    %3 = memref.generic_atomic_rmw %totals[%c3] : memref<4xi32> {
    ^bb0(%old: i32):
      %new = arith.xori %old, %v : i32
      memref.atomic_yield %new : i32
    }
    %4 = memref.atomic_rmw addf %f, %real[] : (f32, memref<f32>) -> f32
    gpu.return
  }

  // out: round, a power, a clamp, a sine, and a prime through a table and a thread's own array.
  gpu.func @numbers(%x: memref<?xf32>, %power: i32, %out: memref<5x?xf32>) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c2 = arith.constant 2 : index
    %c3 = arith.constant 3 : index
    %c4 = arith.constant 4 : index
    %low = arith.constant -1.0 : f32
    %high = arith.constant 2.0 : f32
    %i = gpu.block_id x
    %v = memref.load %x[%i] : memref<?xf32>
    %rounded = math.round %v : f32
    %raised = math.fpowi %v, %power : f32, i32
    %clamped = math.clampf %v to [%low, %high] : f32
    %sine = math.sin %v : f32
    %table = memref.get_global @primes : memref<4xi32>
    %own = memref.alloca() : memref<4xi32>
    memref.copy %table, %own : memref<4xi32> to memref<4xi32>
    %square = memref.expand_shape %own [[0, 1]] output_shape [2, 2] : memref<4xi32> into memref<2x2xi32>
    %row = arith.remui %i, %c2 : index
    %prime = memref.load %square[%row, %c1] : memref<2x2xi32>
    %real = arith.uitofp %prime : i32 to f32
    memref.store %rounded, %out[%c0, %i] : memref<5x?xf32>
    memref.store %raised, %out[%c1, %i] : memref<5x?xf32>
    memref.store %clamped, %out[%c2, %i] : memref<5x?xf32>
    memref.store %sine, %out[%c3, %i] : memref<5x?xf32>
    memref.store %real, %out[%c4, %i] : memref<5x?xf32>
    gpu.return
  }

  // out[i] = x[start + i * step], or x[i] for the first.
  gpu.func @views(%x: memref<?xi32>, %start: index, %step: index, %out: memref<4xi32>) kernel attributes {known_block_size = array<i32: 4, 1, 1>} {
    %c0 = arith.constant 0 : index
    %i = gpu.thread_id x
    %part = memref.subview %x[%start] [4] [%step] : memref<?xi32> to memref<4xi32, strided<[?], offset: ?>>
    %first = arith.cmpi eq, %i, %c0 : index
    %chosen = scf.if %first -> memref<?xi32, strided<[?], offset: ?>> {
      %whole = memref.cast %x : memref<?xi32> to memref<?xi32, strided<[?], offset: ?>>
      scf.yield %whole : memref<?xi32, strided<[?], offset: ?>>
    } else {
      %some = memref.cast %part : memref<4xi32, strided<[?], offset: ?>> to memref<?xi32, strided<[?], offset: ?>>
      scf.yield %some : memref<?xi32, strided<[?], offset: ?>>
    }
    %v = memref.load %chosen[%i] : memref<?xi32, strided<[?], offset: ?>>
    memref.store %v, %out[%i] : memref<4xi32>
    gpu.return
  }

  gpu.func @talks(%n: i32) kernel attributes {known_block_size = array<i32: 1, 1, 1>} {
    %zero = arith.constant 0 : i32
    %some = arith.cmpi ne, %n, %zero : i32
    cf.assert %some, "n is {zero}"
    gpu.printf "{%d} is %u, 100%%\n", %n, %n : i32, i32
    gpu.return
  }
}
