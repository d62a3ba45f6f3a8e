# What `cmake --install` gives. No installed file names its prefix, so the package can be moved. The component `mlir`,
# which only MLIR-based embedders need, is large.
include(CMakePackageConfigHelpers)
set(folder ${PROJECT_BINARY_DIR}/package)

add_library(Kern::runtime ALIAS kern-runtime)
set_target_properties(kern-runtime PROPERTIES EXPORT_NAME runtime)
install(TARGETS kern-runtime EXPORT Kern DESTINATION lib COMPONENT runtime INCLUDES DESTINATION include)
install(DIRECTORY include/kern-c DESTINATION include COMPONENT runtime PATTERN tools.h EXCLUDE)
install(FILES docs/notices.md DESTINATION share/doc/kern COMPONENT runtime)

function(kern_describe_library library description)
  configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/kern.pc.in ${folder}/kern-${library}.pc @ONLY)
  install(FILES ${folder}/kern-${library}.pc DESTINATION lib/pkgconfig COMPONENT ${library})
endfunction()
kern_describe_library(runtime "Loads kern's artifacts, and launches their kernels")

write_basic_package_version_file(${folder}/KernConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${folder}/KernConfigVersion.cmake utils/cmake/KernConfig.cmake utils/cmake/KernAddKernels.cmake
        DESTINATION lib/cmake/Kern COMPONENT runtime)
install(EXPORT Kern NAMESPACE Kern:: FILE KernRuntime.cmake DESTINATION lib/cmake/Kern COMPONENT runtime)
if(NOT KERN_BUILD_COMPILER)
  return()
endif()

add_library(Kern::compiler ALIAS kern-compiler)
add_executable(Kern::kern-translate ALIAS kern-translate)
set_target_properties(kern-compiler PROPERTIES EXPORT_NAME compiler)
install(TARGETS kern-compiler EXPORT KernCompiler DESTINATION lib COMPONENT compiler INCLUDES DESTINATION include)
install(TARGETS ${KERN_TOOLS} EXPORT KernCompiler DESTINATION bin COMPONENT compiler)
install(EXPORT KernCompiler NAMESPACE Kern:: DESTINATION lib/cmake/Kern COMPONENT compiler)
kern_describe_library(compiler "Compiles kern IR to artifacts")

list(TRANSFORM KERN_MLIR_LAYERS PREPEND Kern OUTPUT_VARIABLE layers)
install(TARGETS ${layers} DESTINATION lib/kern COMPONENT mlir)
if(KERN_BUILD_PLUGIN)
  install(TARGETS KernPlugin DESTINATION lib/kern COMPONENT mlir)
endif()
install(DIRECTORY include/kern ${PROJECT_BINARY_DIR}/include/kern DESTINATION include COMPONENT mlir
        FILES_MATCHING PATTERN *.h PATTERN *.h.inc PATTERN *.td PATTERN Runtime EXCLUDE PATTERN Debug EXCLUDE)
get_property(KERN_SPIRV_CROSS GLOBAL PROPERTY KERN_SPIRV_CROSS)
list(TRANSFORM KERN_SPIRV_CROSS REPLACE ".*/" "")
configure_file(utils/cmake/KernMlir.cmake.in ${folder}/KernMlir.cmake @ONLY)
install(FILES ${folder}/KernMlir.cmake utils/cmake/KernLlvmArchives.cmake DESTINATION lib/cmake/Kern COMPONENT mlir)
