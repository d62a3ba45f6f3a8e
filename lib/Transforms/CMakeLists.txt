kern_add_layer(Transforms MLIR LINK KernAnalysis KernLibrary)
