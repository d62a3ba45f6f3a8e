kern_add_layer(Analysis MLIR LINK KernDialect)
