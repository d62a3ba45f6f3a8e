# cmake -S docs/examples/embedding -B DIR -DCMAKE_PREFIX_PATH=PREFIX, where PREFIX holds an installed kern.
cmake_minimum_required(VERSION 3.25)
project(KernExamples LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)

find_package(Kern 0.1 REQUIRED COMPONENTS compiler OPTIONAL_COMPONENTS mlir)

# A language that compiles as it runs.
add_executable(tiny tiny.cpp)
target_link_libraries(tiny PRIVATE Kern::compiler Kern::runtime)

# A program whose kernels are compiled with it. It needs the runtime alone.
kern_add_kernels(kernels SOURCES ../saxpy.mlir ../sum_of_squares.mlir
                 TARGETS x86-64-v2 x86-64-v3 sm_75 sm_90 opencl vulkan)
add_executable(ahead ahead.c)
target_link_libraries(ahead PRIVATE kernels)

# A compiler that is built on MLIR itself.
if(Kern_mlir_FOUND)
  add_executable(from_mlir from_mlir.cpp)
  target_link_libraries(from_mlir PRIVATE Kern::passes Kern::runtime)
endif()
