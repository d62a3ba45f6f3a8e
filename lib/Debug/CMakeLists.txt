kern_add_layer(Debug MLIR LINK KernCompiler)
set_source_files_properties(Interpreter.cpp PROPERTIES COMPILE_DEFINITIONS KERN_VERSION="${PROJECT_VERSION}")
