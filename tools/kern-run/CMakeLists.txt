# The parsers are a library of their own, so that a fuzzer can link them.
add_library(KernRunParsers STATIC Argument.cpp Npy.cpp Options.cpp)

add_executable(kern-run ArgumentList.cpp Files.cpp Main.cpp ${PROJECT_SOURCE_DIR}/lib/CAPI/OutputFile.cpp)
target_link_libraries(kern-run PRIVATE KernRunParsers kern-runtime kern-compiler)
