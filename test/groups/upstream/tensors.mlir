func.func @product(%a: tensor<19x12xf32>, %b: tensor<12x12xf32>, %c: tensor<19x12xf32>) -> tensor<19x12xf32> {
  %d = linalg.matmul ins(%a, %b : tensor<19x12xf32>, tensor<12x12xf32>) outs(%c : tensor<19x12xf32>) -> tensor<19x12xf32>
  return %d : tensor<19x12xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %op = transform.structured.match ops{["linalg.matmul"]} in %root : (!transform.any_op) -> !transform.any_op
    %tile, %loop = transform.structured.tile_using_forall %op tile_sizes [8, 4]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
