kern_add_layer(Library)

# The library's Python files, each target's rules and what they use of libclc become one table of IR text.
find_file(KERN_LIBCLC nvptx64--.bc
  HINTS ${LLVM_INSTALL_PREFIX} PATHS /usr /usr/local PATH_SUFFIXES lib/clc share/clc
  DOC "libclc's bitcode for nvptx64, whose math is target-neutral" NO_DEFAULT_PATH)
if(NOT KERN_LIBCLC)
  kern_missing("libclc's nvptx64--.bc, whose place KERN_LIBCLC can name" libclc-22)
endif()
file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/lib/*.py)
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/kern/_translate*/*.py
     ${PROJECT_SOURCE_DIR}/utils/library/*.py)
set(entries ${PROJECT_BINARY_DIR}/include/kern/Library/Entries.inc)
add_custom_command(
  OUTPUT ${entries}
  COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/utils/library/embed.py --libclc ${KERN_LIBCLC}
          --llvm-tools ${LLVM_TOOLS_BINARY_DIR} -o ${entries} ${sources}
  DEPENDS ${sources} ${scripts} ${KERN_LIBCLC}
  COMMENT "Translating the library to IR"
  VERBATIM)
target_sources(KernLibrary PRIVATE ${entries})

find_program(KERN_NVCC nvcc DOC "Used only to find the CUDA toolkit's libdevice")
set(toolkits $ENV{CUDA_HOME} $ENV{CUDA_PATH})
if(KERN_NVCC)
  file(REAL_PATH ${KERN_NVCC} nvcc)
  cmake_path(GET nvcc PARENT_PATH folder)
  list(APPEND toolkits ${folder}/..)
endif()
find_file(KERN_LIBDEVICE libdevice.10.bc
  PATHS ${toolkits} ${PROJECT_SOURCE_DIR}/build/tools /usr/local/cuda PATH_SUFFIXES nvvm/libdevice
  DOC "NVIDIA's libdevice, to embed; OFF builds without it" NO_DEFAULT_PATH)
if(KERN_LIBDEVICE)
  set_source_files_properties(Libdevice.cpp PROPERTIES
    COMPILE_DEFINITIONS KERN_LIBDEVICE="${KERN_LIBDEVICE}" OBJECT_DEPENDS ${KERN_LIBDEVICE})
else()
  message(STATUS "Building without libdevice: CUDA kernels will use the portable math")
endif()
