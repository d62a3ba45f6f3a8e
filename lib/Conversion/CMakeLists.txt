kern_add_layer(Conversion MLIR LINK KernAnalysis)
