# Debian's package for the shared SPIRV-Cross has the static one too. Its C API refers to every language.
foreach(part c cpp reflect hlsl msl glsl core)
  kern_require(library KERN_SPIRV_CROSS_${part} libspirv-cross-${part}.a libspirv-cross-c-shared-dev)
  list(APPEND spirv_cross ${KERN_SPIRV_CROSS_${part}})
endforeach()

set_property(GLOBAL PROPERTY KERN_SPIRV_CROSS ${spirv_cross})

kern_add_layer(Compiler MLIR LINK KernTarget ${spirv_cross})

add_library(kern-compiler SHARED ../CAPI/Compiler.cpp ../CAPI/Debug.cpp ../CAPI/OutputFile.cpp ../CAPI/Tools.cpp
            ${KERN_UNUSED_BACKENDS})
set_source_files_properties(${KERN_UNUSED_BACKENDS} PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(kern-compiler PRIVATE KernDebug KernCompiler KernMlirHeaders)
target_link_options(kern-compiler PRIVATE LINKER:-z,pack-relative-relocs)
add_dependencies(kern-compiler KernGenerated)
kern_export_c_api(kern-compiler)
