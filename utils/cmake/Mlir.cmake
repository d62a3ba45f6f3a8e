# Finds MLIR, and sets up TableGen and the precompiled header that every compiler source shares.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22)
  kern_missing("clang 22, only ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}" clang-22)
endif()
file(REAL_PATH ${CMAKE_CXX_COMPILER} clang)
cmake_path(GET clang PARENT_PATH folder)
find_package(MLIR QUIET CONFIG HINTS ${folder}/.. /usr/lib/llvm-22)
if(NOT MLIR_FOUND)
  kern_missing("MLIR 22, whose place MLIR_DIR can name" libmlir-22-dev llvm-22-dev)
endif()
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  kern_missing("LLVM and MLIR 22, only ${LLVM_PACKAGE_VERSION} in ${LLVM_DIR}" libmlir-22-dev llvm-22-dev)
endif()
find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
kern_require(program KERN_TBLGEN mlir-tblgen mlir-22-tools PATHS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
kern_require(library KERN_LLD liblldELF.a liblld-22-dev PATHS ${LLVM_LIBRARY_DIR} NO_DEFAULT_PATH)
kern_require(library KERN_ZLIB libz.a zlib1g-dev)
kern_require(library KERN_ZSTD libzstd.a libzstd-dev)

add_library(KernMlirHeaders INTERFACE)
target_include_directories(KernMlirHeaders SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
target_compile_options(KernMlirHeaders INTERFACE -fno-exceptions)

include(${CMAKE_CURRENT_LIST_DIR}/KernLlvmArchives.cmake)
add_library(KernMlirLibraries INTERFACE)

# lld registers every back end of LLVM for link-time optimization. kern does none, and they would double
# its size, so each of those entry points becomes a function that does nothing.
set(unused ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM unused X86 NVPTX)
set(stubs "")
foreach(backend IN LISTS unused)
  foreach(part TargetInfo Target TargetMC AsmPrinter AsmParser)
    string(APPEND stubs "void LLVMInitialize${backend}${part}(void) {}\n")
  endforeach()
endforeach()
set(KERN_UNUSED_BACKENDS ${PROJECT_BINARY_DIR}/UnusedBackends.c)
file(CONFIGURE OUTPUT ${KERN_UNUSED_BACKENDS} CONTENT "${stubs}")

target_link_libraries(KernMlirLibraries INTERFACE ${KERN_LLVM_ARCHIVES} ${KERN_ZLIB} ${KERN_ZSTD} Threads::Threads
                                                  ${CMAKE_DL_LIBS})

# Without the header a source file takes 30 s to compile, and with it 2 s. ccache needs it to have no timestamp.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/Precompiled.cpp CONTENT "")
add_library(KernPrecompiled OBJECT ${PROJECT_BINARY_DIR}/Precompiled.cpp)
target_link_libraries(KernPrecompiled PRIVATE KernMlirHeaders)
target_compile_options(KernPrecompiled PRIVATE "SHELL:-Xclang -fno-pch-timestamp")
target_precompile_headers(KernPrecompiled PRIVATE ${CMAKE_CURRENT_LIST_DIR}/Precompiled.h)

add_custom_target(KernGenerated)

# The static libraries behind the pipeline. Each uses only those after it.
set(KERN_MLIR_LAYERS Compiler Target Conversion Transforms Analysis Library Dialect ABI)

# kern_tablegen(SOURCE OUTPUT FLAG...), with both paths relative to include/kern.
function(kern_tablegen source output)
  set(source ${PROJECT_SOURCE_DIR}/include/kern/${source})
  string(MAKE_C_IDENTIFIER "Kern${output}" target)
  set(output ${PROJECT_BINARY_DIR}/include/kern/${output})
  cmake_path(GET output PARENT_PATH folder)
  file(MAKE_DIRECTORY ${folder})
  list(TRANSFORM MLIR_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE includes)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${KERN_TBLGEN} ${ARGN} ${includes} -I${PROJECT_SOURCE_DIR}/include ${source} --write-if-changed
            -o ${output} -d ${output}.d
    DEPENDS ${source}
    DEPFILE ${output}.d
    VERBATIM)
  add_custom_target(${target} DEPENDS ${output})
  add_dependencies(KernGenerated ${target})
endfunction()

function(kern_use_mlir target)
  target_link_libraries(${target} PRIVATE KernMlirHeaders)
  target_precompile_headers(${target} REUSE_FROM KernPrecompiled)
  add_dependencies(${target} KernGenerated)
endfunction()
