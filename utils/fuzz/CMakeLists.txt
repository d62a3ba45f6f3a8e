# kern-fuzz, which parsers.py builds and runs. Only the sanitized tree guides it by coverage.
add_library(KernFuzzDialect OBJECT EXCLUDE_FROM_ALL Dialect.cpp)
kern_use_mlir(KernFuzzDialect)

add_executable(kern-fuzz EXCLUDE_FROM_ALL Parsers.cpp ${KERN_UNUSED_BACKENDS})
target_include_directories(kern-fuzz PRIVATE ${PROJECT_SOURCE_DIR}/tools)
target_link_libraries(kern-fuzz PRIVATE KernFuzzDialect KernCompiler KernRuntime KernRunParsers)
target_link_options(kern-fuzz PRIVATE -fsanitize=fuzzer -static-libsan)

if(CMAKE_CXX_FLAGS_RELEASE MATCHES -fsanitize=address)
  foreach(library IN LISTS KERN_MLIR_LAYERS ITEMS Runtime RunParsers)
    target_compile_options(Kern${library} PRIVATE -fsanitize-coverage=inline-8bit-counters,pc-table)
  endforeach()
  foreach(library ABI Dialect Runtime RunParsers)
    target_compile_options(Kern${library} PRIVATE -fsanitize-coverage=trace-cmp)
  endforeach()
endif()
