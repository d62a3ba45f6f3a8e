kern_add_layer(Target MLIR LINK KernConversion KernTransforms)
