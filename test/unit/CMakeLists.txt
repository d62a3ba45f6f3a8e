# Tests of the C APIs. The runtime's need no compiler: their artifacts are made by hand, round the kernels in Kernels.c.
find_package(GTest REQUIRED CONFIG)
include(GoogleTest)

# The same kernels twice, with one constant changed, so that a test can tell which library was loaded.
foreach(edition 1 2)
  add_library(KernTestKernels${edition} MODULE Kernels.c)
  target_compile_definitions(KernTestKernels${edition} PRIVATE EDITION=${edition})
  set_target_properties(KernTestKernels${edition} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

add_library(KernTestSupport STATIC Support.cpp)
target_link_libraries(KernTestSupport PUBLIC KernABI kern-runtime GTest::gmock GTest::gtest_main)
target_compile_definitions(KernTestSupport PRIVATE KERNELS_1="$<TARGET_FILE:KernTestKernels1>"
                                                   KERNELS_2="$<TARGET_FILE:KernTestKernels2>")
add_dependencies(KernTestSupport KernTestKernels1 KernTestKernels2)

add_executable(kern-runtime-tests ArgumentTest.cpp ArtifactTest.cpp CacheTest.cpp CpuTest.cpp DeviceTest.cpp
                                  InterruptTest.cpp PlanTest.cpp ReportTest.cpp ThreadTest.cpp)
target_link_libraries(kern-runtime-tests PRIVATE KernTestSupport)

# The mock has the driver's name, so dlopen finds it in a program that links it. It stays out of lib/, where other
# programs would find it too.
add_library(KernMockCuda SHARED MockCuda.cpp)
set_target_properties(KernMockCuda PROPERTIES OUTPUT_NAME cuda SUFFIX .so.1 CXX_VISIBILITY_PRESET default
                                              LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)
file(CONFIGURE OUTPUT Empty.c CONTENT "typedef int Nothing;\n")
add_library(KernMockCublas SHARED ${CMAKE_CURRENT_BINARY_DIR}/Empty.c)
target_link_libraries(KernMockCublas PRIVATE KernMockCuda)
target_link_options(KernMockCublas PUBLIC LINKER:--no-as-needed)
set_target_properties(KernMockCublas PROPERTIES OUTPUT_NAME cublas SUFFIX .so.13
                                                LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock)
add_executable(kern-cuda-driver-tests CudaSharingTest.cpp CudaTest.cpp PoolTest.cpp)
target_link_libraries(kern-cuda-driver-tests PRIVATE KernTestSupport KernMockCuda KernMockCublas)

set(programs kern-runtime-tests kern-cuda-driver-tests)
if(KERN_BUILD_COMPILER)
  add_executable(kern-compiler-tests CompilerApiTest.cpp)
  target_link_libraries(kern-compiler-tests PRIVATE kern-compiler GTest::gmock GTest::gtest_main)
  list(APPEND programs kern-compiler-tests)
endif()

foreach(tests IN LISTS programs)
  set_target_properties(${tests} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  gtest_discover_tests(${tests} DISCOVERY_MODE PRE_TEST)
endforeach()
