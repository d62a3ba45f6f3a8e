// A product in tiles for blocks and for threads, each of which copies its rows of `a` first.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %function = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %block, %blocks = transform.structured.tile_using_forall %op tile_sizes [8, 4] (mapping = [#gpu.block<y>, #gpu.block<x>])
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %thread, %threads = transform.structured.tile_using_forall %block tile_sizes [2, 2] (mapping = [#gpu.thread<y>, #gpu.thread<x>])
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %promoted = transform.structured.promote %thread {operands_to_promote = [0], use_alloca} : (!transform.any_op) -> !transform.any_op
    %launch = transform.gpu.map_forall_to_blocks %function generate_gpu_launch : (!transform.any_op) -> !transform.any_op
    %mapped = transform.gpu.map_nested_forall_to_threads %launch block_dims = [2, 4, 1] : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

func.func @product(%a: memref<16x12xf32>, %b: memref<12x12xf32>, %c: memref<16x12xf32>) {
  linalg.matmul ins(%a, %b : memref<16x12xf32>, memref<12x12xf32>) outs(%c : memref<16x12xf32>)
  return
}
