# The parsers are a library of their own, so that a fuzzer can link them.
add_library(KernRunParsers STATIC Argument.cpp Npy.cpp Options.cpp)

add_executable(kern-run ArgumentList.cpp Files.cpp Main.cpp)
target_link_libraries(kern-run PRIVATE KernRunParsers kern-runtime $<TARGET_NAME_IF_EXISTS:kern-compiler>)
if(NOT TARGET kern-compiler)
  set_target_properties(kern-run PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
